// The panel for the selected site. What tells its references apart comes before their stacks.
const listed = 50, listedValues = 5;
const goTokens = /(\/\/.*)|("(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*')|\b(break|case|chan|const|continue|default|defer|else|for|func|go|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var)\b/;

// split yields plain text, and then one slot for each group of goTokens.
const highlight = line => line.split(goTokens).map((text, i) =>
  text && (i % 4 ? el('span', {class: [, 'comment', 'string', 'keyword'][i % 4]}, text) : text));

function excerpt({frame: {code, line}, verdict}) {
  if (code?.lines[line] === undefined) return null;
  const numbers = [-3, -2, -1, 0, 1, 2, 3].map(offset => line + offset).filter(n => n in code.lines);
  const indent = Math.min(...numbers.filter(n => code.lines[n].trim()).map(n => code.lines[n].search(/[^\t]/)));
  return [
    el('div', {class: 'code mono', hue: verdict.hue}, numbers.map(n =>
      el('div', n === line ? {class: 'guilty'} : {}, el('i', {}, String(n)), highlight(code.lines[n].slice(indent).replaceAll('\t', '    '))))),
    code.newer && el('p', {class: 'muted'}, 'The file is newer than the program, so its lines may have moved.'),
  ];
}

const frameList = (frames, siteAt = -1) => el('ol', {class: 'frames mono'}, frames.map((frame, i) =>
  el('li', {class: i === siteAt ? 'site' : '', title: `${frame.name}\n${frame.path}:${frame.line}`},
    el('span', {}, frame.short), el('span', {class: 'muted'}, frame.place))));

// section shows the first items under a title, and says how many it leaves out.
function section(title, items, show) {
  return items.length && el('div', {}, el('h3', {}, title), items.slice(0, listed).map(show),
    items.length > listed && el('p', {class: 'muted'}, `and ${number(items.length - listed)} more`));
}

// The reader's choices of what to fold and unfold last as long as the selection.
const unfolded = {id: null, keys: new Map()};

function fold(key, byDefault, summary, body) {
  const node = el('details', {}, el('summary', {key, onclick: () => { unfolded.keys.set(key, !node.open); }}, summary), body);
  node.open = unfolded.keys.get(key) ?? byDefault;
  return node;
}

// tags shows groups of traces, each as a button that searches for it.
function tags(name, groups) {
  const tag = group => button({key: group.key, title: 'Show only these', onclick: () => {
    if (!wordsOf(view.search).includes(group.key)) setView({search: `${view.search} ${quoted(group.key)}`.trim()});
  }}, group.key, group.count > 1 && el('b', {}, ` ×${number(group.count)}`));
  const list = some => el('div', {class: 'tags mono'}, some.map(tag));
  const rest = groups.slice(listedValues);
  return [list(groups.slice(0, listedValues)), rest.length && fold(name, false, `${number(rest.length)} more`, list(rest))];
}

// A key with few values says more than one of ids, and comes first.
function labels(traces) {
  const keys = [...new Set(traces.flatMap(trace => trace.labels.map(label => label.key)))].sort().map(key => ({
    key,
    unknown: countOf(traces.filter(trace => hasLabel(trace, {key, value: report.notKept}))),
    values: groupsOf(traces, trace => {
      const label = trace.labels.find(label => label.key === key && label.value !== report.notKept);
      return label && `${key}=${label.value}`;
    }),
  }));
  return section('Labels', keys.sort((a, b) => a.unknown - b.unknown || a.values.length - b.values.length), ({key, unknown, values}) => [
    tags(`label ${key}`, values),
    unknown && el('p', {class: 'muted'}, `${key} has too many values to keep; those of ${plural(unknown, 'reference')} are not listed.`),
  ]);
}

function holders(traces) {
  return section('Held by', groupsOf(traces, trace => trace.heldBy || undefined), ({key, count}) =>
    el('p', {class: 'mono'}, key, el('span', {class: 'muted'}, ` (${number(count)})`)));
}

function tests(traces) {
  const groups = groupsOf(traces, trace => trace.test || undefined);
  return section('Tests', groups.length ? [groups] : [], () => tags('tests', groups));
}

function changes(traces) {
  const trace = traces.find(trace => trace.history.length || trace.dropped);
  return trace && [
    section('History of one object', trace.history, ({delta, stack, unreleased}, i) => fold(`change ${i}`, false,
      el('span', {class: 'mono'}, el('b', {}, `${delta > 0 ? '+' : ''}${delta} `), stack.slice(0, 2).map(frame => `${frame.short} ${frame.place}`).join(' < '),
        unreleased > 0 && el('b', {}, ` (${number(unreleased)} not released)`)),
      frameList(stack))),
    trace.dropped && el('p', {class: 'muted'}, `${plural(trace.dropped, 'change')} did not fit in the history, so the line is less certain.`),
  ];
}

function stacks(traces) {
  const groups = groupsOf(traces, trace => trace.stack);
  const calls = ({traces: [{inner, stack}]}) => frameList([...inner, ...stack], inner.length);
  if (groups.length === 1) return section('Stack', groups, calls);
  return section(plural(groups.length, 'stack'), groups, (group, i) =>
    fold(group.key.map(frame => frame.id).join(), i === 0, plural(group.count, 'reference'), calls(group)));
}

// life shows, for a use of released memory, where that was released and had been acquired.
function life(traces) {
  const {released = [], acquired = []} = traces[0] ?? {};
  return [['Released', released], ['Acquired', acquired]].map(([title, stack]) => section(title, stack.length ? [stack] : [], () => frameList(stack)));
}

const link = (site, text) => button({class: 'link', key: site.id, onclick: () => openSite(site, true)}, text);
const mention = site => el('p', {}, badge(site.verdict), ' ', link(site, `${number(countOf(site.traces))} × ${site.type} at ${site.frame.place}`));

// A root's advice speaks of its own line, so an indirect site only points there.
function advice(site) {
  const fix = (...text) => el('p', {class: 'fix'}, el('b', {}, 'Fix: '), text);
  if (site.root) {
    const {place, short} = site.root;
    return fix('what holds these was taken at ', site.parent ? link(site.parent, place) : place, ` in ${short}. Release that, and these go with it.`);
  }
  const text = (site.parent ?? site).advice;
  return text && fix(`${text}.`);
}

function drawDetail() {
  const site = view.selected, panel = byId('detail');
  if (!site) {
    const hint = wordsOf(view.search).some(labelIn) && ' A label must be given whole, as key=value.';
    return redraw(panel, el('p', {class: 'muted'}, 'No reference matches.', hint));
  }
  const {frame} = site, traces = site.shown.length ? site.shown : site.traces;
  const count = countOf(traces), all = countOf(site.traces), bytes = sum(traces, trace => trace.bytes);
  const facts = [
    `${site.likely ? 'Likely at' : 'At'} ${frame.place} in ${frame.short}`, `oldest ${age(largest(traces, trace => trace.age))}`,
    bytes && size(bytes), site.init && 'during package init', count < all && `${number(count)} of its ${number(all)} match`,
  ];
  const scrolled = unfolded.id === site.id ? panel.scrollTop : 0;
  if (unfolded.id !== site.id) Object.assign(unfolded, {id: site.id, keys: new Map()});
  redraw(panel,
    button({class: 'link back', key: 'back', onclick: backToTable}, '↑ Back to the list'),
    el('h2', {}, badge(site.verdict), `${number(count)} × ${site.type}`),
    el('p', {class: 'muted'}, facts.filter(Boolean).join(' · ')),
    el('p', {class: 'meaning'}, site.verdict.meaning, site.likely && ' A count does not pair each release with its acquire, so this line is the best match.'),
    excerpt(site),
    site.candidates.length && section('Or at', [site.candidates], lines => frameList(lines)),
    section('Clues', site.clues, clue => el('p', {}, clue)),
    advice(site),
    holders(traces),
    tests(traces),
    labels(traces),
    changes(traces),
    site.parent && !site.root && section('In a cycle with', [site.parent], mention),
    site.cycle.length && section('Cycle formed by', [site.cycle], cycle => frameList(cycle)),
    section('Holds', site.children.filter(child => child.root), mention),
    stacks(traces),
    life(traces),
    frame.path !== frame.file && section('File', [frame], () => el('p', {class: 'mono muted'}, `${frame.path}:${frame.line}`)));
  panel.scrollTop = scrolled;
}
