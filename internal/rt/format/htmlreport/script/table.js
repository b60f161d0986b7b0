// The table of sites.
const pageSize = 200, childRows = 3;
const order = (a, b) => a < b ? -1 : a > b ? 1 : 0;
const columns = [
  {title: 'Verdict', compare: (a, b) => a.rank - b.rank},
  {title: 'Site', compare: (a, b) => order(a.frame.file, b.frame.file) || a.frame.line - b.frame.line},
  {title: 'Type', compare: (a, b) => order(a.type, b.type)},
  {title: 'Count', numeric: true, compare: (a, b) => a.count - b.count},
  {title: 'Size', numeric: true, compare: (a, b) => a.bytes - b.bytes},
  {title: 'Oldest', numeric: true, compare: (a, b) => a.age - b.age},
];
const table = {column: columns[0], direction: 1, limit: pageSize};

// A site of which nothing matches is there only as the root of one that does.
function row(site) {
  const {frame, shown} = site;
  const figures = shown.length ? [number(site.count), size(site.bytes), age(site.age)] : ['–', '–', '–'];
  const node = el('tr', {class: site.parent ? 'child' : 'root', key: site.id, tabindex: -1, onclick: () => openSite(site, false)},
    el('td', {}, badge(site.verdict)),
    el('td', {title: `${frame.name}\n${frame.path}:${frame.line}`},
      el('div', {}, el('span', {class: 'place'}, frame.place),
        site.children.length > childRows && el('span', {class: 'muted'}, ` holds ${number(site.children.length)} sites`)),
      !site.parent && el('div', {class: 'muted'}, frame.short, site.init && ' · init')),
    el('td', {title: site.type}, el('div', {class: 'mono'}, site.type)),
    figures.map(text => el('td', {class: 'number'}, text)));
  return Object.assign(node, {site});
}

function drawTable() {
  const matches = site => site.shown.length;
  const roots = report.roots.filter(site => matches(site) || site.children.some(matches))
    .sort((a, b) => table.direction * table.column.compare(a, b) || a.rank - b.rank);
  const listed = roots.slice(0, table.limit);
  redraw(byId('rows'), listed.flatMap(site => [site, ...site.children.filter(matches).slice(0, childRows)]).map(row));
  markSelected();
  for (const column of columns) {
    if (column === table.column) column.node.setAttribute('aria-sort', table.direction > 0 ? 'ascending' : 'descending');
    else column.node.removeAttribute('aria-sort');
  }
  const shown = sum(report.sites, site => site.count), all = countOf(report.traces);
  const status = (shown < all ? `${number(shown)} of ${plural(all, 'reference')} match, in ` : '') +
    (listed.length < roots.length ? `${plural(roots.length, 'site')}, of which ${number(listed.length)} are listed.` : `${plural(roots.length, 'site')}.`) +
    searchCaveat();
  if (byId('shown').textContent !== status) byId('shown').textContent = status; // or it would be read out again
  byId('more').hidden = listed.length === roots.length;
}

function markSelected() {
  const rows = byId('rows').children;
  for (const node of rows) node.setAttribute('aria-current', node.site === view.selected);
  oneTabStop(rows, node => node.site === view.selected);
}

function select(site) {
  view.selected = site;
  markSelected();
  drawDetail();
}

// openSite selects site, and goes to its detail if asked to, or if that lies below the table and may be off the screen.
function openSite(site, go) {
  select(site);
  const detail = byId('detail'), below = detail.offsetTop > byId('sites').offsetTop;
  if (!go && !below) return;
  detail.focus({preventScroll: true});
  detail.scrollIntoView({block: below ? 'start' : 'nearest'});
}

function backToTable() {
  byId('sites').scrollIntoView({block: 'nearest'});
  (byId('rows').querySelector('[tabindex="0"]') ?? byId('search')).focus();
}

function setUpTable() {
  for (const column of columns) {
    const onclick = () => {
      table.direction = column === table.column ? -table.direction : column.numeric ? -1 : 1;
      Object.assign(table, {column, limit: pageSize});
      drawTable();
    };
    column.node = byId('columns').appendChild(el('th', {scope: 'col', class: column.numeric ? 'number' : ''}, button({onclick}, column.title)));
  }
  let typing;
  byId('search').oninput = () => {
    view.search = byId('search').value;
    clearTimeout(typing);
    typing = setTimeout(() => setView({}), report.traces.length > 5000 ? 200 : 0);
  };
  byId('more').onclick = () => {
    const before = byId('rows').children.length;
    table.limit += pageSize;
    drawTable();
    byId('rows').children[before].focus();
    markSelected();
  };
  moveByKeys(byId('rows'), 'tr', {ArrowUp: previous, ArrowDown: following}, node => select(node.site));
  byId('rows').addEventListener('keydown', event => event.key === 'Enter' && openSite(event.target.site, true));
  byId('detail').addEventListener('keydown', event => event.key === 'Escape' && backToTable());
}
