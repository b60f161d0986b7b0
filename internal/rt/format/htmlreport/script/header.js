// What the report comes to, and what its words mean.
function drawHeader() {
  document.title = `refleak: ${report.headline}`;
  byId('title').textContent = report.title;
  byId('title').className = report.spotless ? 'clean' : report.answer === 'not checked' ? 'unchecked' : '';
  byId('about').textContent = [
    report.program, report.processes > 1 && `${number(report.processes)} processes`,
    report.tracked && (report.final ? 'at exit' : 'while running'),
    report.time && new Date(report.time).toLocaleString('en', {dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23'}),
  ].filter(Boolean).join(' · ');
  byId('freshness').textContent = sentence(report.freshness);

  const live = report.traces.filter(trace => trace.site.verdict.live);
  const totals = {
    'In findings': number(countOf(live.filter(({site}) => (site.parent ?? site).finding))),
    'Live': number(countOf(live)),
    'Tracked': number(report.tracked),
    'Size': size(sum(live, trace => trace.bytes)),
    'Oldest': live.length ? age(largest(live, trace => trace.age)) : '–',
  };
  byId('totals').hidden = !report.tracked; // zeros would look like an all-clear
  redraw(byId('totals'), Object.entries(totals).map(([name, value]) => el('div', {}, el('dt', {}, name), el('dd', {}, value))));
  redraw(byId('notes'),
    report.unchecked?.map(what => el('li', {class: 'unchecked'}, el('b', {}, 'Not checked: '), what)),
    report.notes?.map(note => el('li', {}, el('b', {}, 'Note: '), note)));
  redraw(byId('glossary'), report.verdicts.map(verdict => [el('dt', {}, badge(verdict)), el('dd', {}, verdict.meaning)]));
}

// A report without sites says in their place what that does and does not show.
function drawEmpty() {
  const empty = !report.sites.length;
  for (const id of ['sites', 'detail', 'ages-card', 'flame-card']) byId(id).hidden = empty;
  byId('start').hidden = !empty || report.tracked > 0;
  byId('empty').hidden = !empty || !report.tracked;
  byId('empty-text').textContent = report.spotless ?
    `Each of the ${plural(report.tracked, 'reference')} that were tracked has been released${report.final ? '' : ' so far'}. That covers the code that ran; refleak vet also checks the paths that did not.` :
    `Of the ${plural(report.tracked, 'reference')} that were tracked, none is left to show. That is no all-clear: see above what was left out.`;
}

function setUpTheme() {
  const style = document.documentElement.style, key = 'refleak-theme';
  style.colorScheme = ifAllowed(() => localStorage.getItem(key)) ?? '';
  byId('theme').onclick = () => {
    const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    style.colorScheme = dark ? 'light' : 'dark';
    ifAllowed(() => localStorage.setItem(key, style.colorScheme));
  };
}
