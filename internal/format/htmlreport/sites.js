// The header, and the table of sites, whose search and filters the charts follow.
const pageSize = 200, childRows = 3;
const everySite = data.sites.flatMap(withChildren);
data.sites.forEach((site, rank) => {
  site.rank = rank;
  site.children?.forEach(child => child.parent = site);
});

const order = (a, b) => a < b ? -1 : a > b ? 1 : 0;
const columns = [
  {title: 'Verdict', compare: (a, b) => a.rank - b.rank},
  {title: 'Site', compare: (a, b) => order(frames[a.frame].base, frames[b.frame].base) || frames[a.frame].line - frames[b.frame].line},
  {title: 'Type', compare: (a, b) => order(data.strings[a.type], data.strings[b.type])},
  {title: 'Count', numeric: true, compare: (a, b) => a.count - b.count},
  {title: 'Size', numeric: true, compare: (a, b) => (a.bytes ?? 0) - (b.bytes ?? 0)},
  {title: 'Oldest', numeric: true, compare: (a, b) => a.age - b.age},
];
const view = {column: columns[0], direction: 1, verdicts: new Set(), limit: pageSize, roots: [], matching: new Set(), selected: null};

// matcher tests each distinct string and frame once, however many sites share it.
function matcher(word) {
  const inString = data.strings.map(text => text.toLowerCase().includes(word));
  const inFrame = data.frames.map(([name, , path, line]) => inString[name] || inString[path] ||
    word.includes(':') && `${data.strings[path]}:${line}`.toLowerCase().includes(word));
  return site => inFrame[site.frame] || inString[site.type] || data.verdicts[site.verdict] === word ||
    site.tests?.some(i => inString[i]) || site.labels?.some(i => inString[i]) ||
    site.stacks.some(stack => stack.frames?.some(i => inFrame[i]));
}

function filter() {
  const matchers = byId('search').value.toLowerCase().split(/\s+/).filter(Boolean).map(matcher);
  view.matching = new Set(everySite.filter(site =>
    (!view.verdicts.size || view.verdicts.has(site.verdict)) && matchers.every(matches => matches(site))));
  view.roots = data.sites.filter(site => view.matching.has(site) || site.children?.some(child => view.matching.has(child)));
  sort();
  if (!view.matching.has(view.selected)) select(view.matching.values().next().value);
  drawAges(view.matching);
  drawFlame(view.matching, select);
}

function sort() {
  view.roots.sort((a, b) => view.direction * view.column.compare(a, b) || a.rank - b.rank);
  view.limit = pageSize;
  for (const column of columns) {
    if (column === view.column) column.node.setAttribute('aria-sort', view.direction > 0 ? 'ascending' : 'descending');
    else column.node.removeAttribute('aria-sort');
  }
  drawRows();
}

function row(site) {
  const frame = frames[site.frame], type = data.strings[site.type];
  const unlisted = Math.max((site.children?.length ?? 0) - childRows, 0);
  const node = el('tr', {class: site.parent ? 'child' : 'root', tabindex: 0, 'aria-current': site === view.selected, onclick: () => select(site)},
    el('td', {}, badge(site.verdict)),
    el('td', {title: `${frame.name}\n${frame.path}:${frame.line}`}, el('div', {}, el('span', {class: 'place'}, frame.place),
      unlisted && el('span', {class: 'muted'}, ` holds ${number(site.children.length)} sites`)),
      !site.parent && el('div', {class: 'muted'}, frame.short, site.init && ' · init')),
    el('td', {title: type}, el('div', {class: 'mono'}, type)),
    [number(site.count), size(site.bytes), age(site.age)].map(text => el('td', {class: 'number'}, text)));
  return Object.assign(node, {site});
}

function drawRows() {
  const roots = view.roots.slice(0, view.limit);
  const children = site => (site.children ?? []).filter(child => view.matching.has(child)).slice(0, childRows);
  byId('rows').replaceChildren(...roots.flatMap(site => [site, ...children(site)]).map(row));
  byId('shown').textContent = `${number(roots.length)} of ${plural(view.roots.length, 'site')}` +
    (view.roots.length < data.sites.length ? ` that match, of ${number(data.sites.length)}` : '');
  byId('more').hidden = roots.length === view.roots.length;
}

function select(site) {
  view.selected = site;
  for (const node of byId('rows').children) node.setAttribute('aria-current', node.site === site);
  if (site) showDetail(site, select);
  else byId('detail').replaceChildren(el('p', {class: 'muted'}, 'No site matches.'));
}

function showHeader() {
  const findings = data.sites.filter(site => site.finding).length;
  const clean = !everySite.length && data.tracked > 0 && !data.notes && !data.unchecked;
  byId('title').textContent = findings ? plural(findings, 'finding') : clean ? 'No leaks' :
    data.unchecked && data.tracked ? 'Not everything was checked' :
    everySite.length ? (data.final ? 'No findings among the sites shown' : 'No findings so far') :
    data.tracked ? 'No findings, but some references were left out' : data.headline.replace(/^n/, 'N');
  byId('title').classList.toggle('clean', clean);
  byId('about').textContent = [
    data.program, data.processes > 1 && `${number(data.processes)} processes`, data.final ? 'at exit' : 'while running',
    data.time && new Date(data.time).toLocaleString('en', {dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23'}),
  ].filter(Boolean).join(' · ');
  const live = everySite.filter(site => !['overreleased', 'use-after-release'].includes(data.verdicts[site.verdict]));
  const totals = {
    'In findings': number(sum(live.filter(site => (site.parent ?? site).finding), site => site.count)),
    'Live': number(sum(live, site => site.count)),
    'Tracked': number(data.tracked),
    'Size': size(sum(live, site => site.bytes ?? 0)),
    'Oldest': live.length ? age(largest(live, site => site.age)) : '–',
  };
  byId('totals').append(...Object.entries(totals).map(([name, value]) => el('div', {}, el('dt', {}, name), el('dd', {}, value))));
  for (const what of data.unchecked ?? []) byId('notes').append(el('li', {}, el('b', {}, 'Not checked: '), what));
  for (const note of data.notes ?? []) byId('notes').append(el('li', {}, el('b', {}, 'Note: '), note));
  byId('theme').onclick = () => {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    style.colorScheme = dark ? 'light' : 'dark';
  };
}

function addControls() {
  for (const column of columns) {
    const onclick = () => {
      view.direction = column === view.column ? -view.direction : column.numeric ? -1 : 1;
      view.column = column;
      sort();
    };
    column.node = byId('columns').appendChild(
      el('th', {scope: 'col', class: column.numeric ? 'number' : ''}, el('button', {type: 'button', onclick}, column.title)));
  }
  data.verdicts.forEach((name, verdict) => {
    if (!everySite.some(site => site.verdict === verdict)) return;
    const onclick = event => {
      if (!view.verdicts.delete(verdict)) view.verdicts.add(verdict);
      event.target.setAttribute('aria-pressed', view.verdicts.has(verdict));
      filter();
    };
    byId('verdicts').append(el('button', {type: 'button', class: 'verdict', hue: hueOf(verdict), 'aria-pressed': false, onclick}, name));
  });
  let typing;
  byId('search').oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(filter, everySite.length > 5000 ? 200 : 0);
  };
  byId('more').onclick = () => {
    view.limit += pageSize;
    drawRows();
  };
  byId('rows').onkeydown = event => {
    const next = {ArrowDown: event.target.nextSibling, ArrowUp: event.target.previousSibling, Enter: event.target}[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
    select(next.site);
  };
  onresize = () => {
    drawGrowth();
    drawAges(view.matching);
  };
}

byId('plain').remove();
byId('app').hidden = false;
byId('content').hidden = !everySite.length;
showHeader();
if (everySite.length) {
  addControls();
  drawGrowth();
  filter();
}
