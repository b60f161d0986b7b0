// The panel for the selected site.
const listed = 50;
const goTokens = /(\/\/.*)|("(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*')|\b(break|case|chan|const|continue|default|defer|else|for|func|go|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var)\b/;

// split yields plain text, and then one slot for each group of goTokens.
const highlight = line => line.split(goTokens).map((text, i) =>
  text && (i % 4 ? el('span', {class: [, 'comment', 'string', 'keyword'][i % 4]}, text) : text));

function excerpt(site) {
  const frame = frames[site.frame], code = data.code[frame.file];
  if (code?.lines[frame.line] === undefined) return null;
  const numbers = [-3, -2, -1, 0, 1, 2, 3].map(offset => frame.line + offset).filter(n => n in code.lines);
  const indent = Math.min(...numbers.filter(n => code.lines[n].trim()).map(n => code.lines[n].search(/[^\t]/)));
  return [
    el('div', {class: 'code mono', hue: hueOf(site.verdict)}, numbers.map(n =>
      el('div', n === frame.line ? {class: 'guilty'} : {}, el('i', {}, String(n)), highlight(code.lines[n].slice(indent).replaceAll('\t', '    '))))),
    code.newer && el('p', {class: 'muted'}, 'The file is newer than this report, so its lines may have moved.'),
  ];
}

const frameList = (indexes = [], siteAt = -1) => el('ol', {class: 'frames mono'}, indexes.map((index, i) => {
  const frame = frames[index];
  return el('li', i === siteAt ? {class: 'site'} : {},
    el('span', {title: frame.name}, frame.short), el('span', {class: 'muted'}, `${frame.path}:${frame.line}`));
}));

// section shows the first items under a title, and says how many it leaves out.
function section(title, items = [], show, wrap = nodes => nodes) {
  if (!items.length) return null;
  return el('div', {}, el('h3', {}, title), wrap(items.slice(0, listed).map(show)),
    items.length > listed && el('p', {class: 'muted'}, `and ${number(items.length - listed)} more`));
}

const tags = (title, indexes) =>
  section(title, indexes, i => el('li', {}, data.strings[i]), nodes => el('ul', {class: 'tags mono'}, nodes));

function stacks(site) {
  const calls = ({inner = [], frames = []}) => frameList([...inner, ...frames], inner.length);
  if (site.stacks.length === 1) return section('Stack', site.stacks, calls);
  return section(plural(site.stacks.length, 'stack'), site.stacks, (stack, i) =>
    el('details', i ? {} : {open: ''}, el('summary', {}, plural(stack.count, 'reference')), calls(stack)));
}

function showDetail(site, select) {
  const link = other => el('p', {}, badge(other.verdict), ' ', el('button', {type: 'button', class: 'link', onclick: () => select(other)},
    `${number(other.count)} × ${data.strings[other.type]} at ${frames[other.frame].place}`));
  const frame = frames[site.frame];
  const facts = [
    `${site.likely ? 'Likely at' : 'At'} ${frame.place} in ${frame.short}`, `oldest ${age(site.age)}`,
    site.bytes && size(site.bytes), site.init && 'during package init',
  ];
  const advice = data.strings[(site.parent ?? site).advice];
  const held = site.children?.filter(child => data.verdicts[child.verdict] === 'indirect');
  byId('detail').replaceChildren(el('div', {},
    el('h2', {}, badge(site.verdict), `${number(site.count)} × ${data.strings[site.type]}`),
    el('p', {class: 'muted'}, facts.filter(Boolean).join(' · ')),
    excerpt(site),
    advice && el('p', {class: 'fix'}, el('b', {}, site.parent && site.root ? 'Fix the root: ' : 'Fix: '), advice + '.'),
    site.parent ? section(site.root ? 'Held by' : 'In a cycle with', [site.parent], link) : site.root && section('Held by', [site.root], root => frameList(root)),
    site.cycle && section('Cycle formed by', [site.cycle], cycle => frameList(cycle)),
    section('Holds', held, link),
    stacks(site),
    section('History of one object', site.history, change => el('details', {},
      el('summary', {class: 'mono'}, el('b', {}, `${change.count > 0 ? '+' : ''}${change.count} `),
        (change.frames ?? []).slice(0, 2).map(i => `${frames[i].short} ${frames[i].place}`).join(' < ')),
      frameList(change.frames))),
    site.dropped && el('p', {class: 'muted'}, `${plural(site.dropped, 'change')} did not fit in the history, so the line is less certain.`),
    tags('Tests', site.tests),
    tags('Labels', site.labels)));
  byId('detail').scrollTop = 0;
}
