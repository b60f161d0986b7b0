// What the reader has narrowed the report to. Every filter picks traces, not
// sites, so that counts agree with those of refleak report's filters.
const view = {
  search: '',
  verdicts: new Set(), // of names
  ages: null, // from and below, in milliseconds
  calls: [], // for each depth of the flame graph, the set of boxes to pass through
  selected: null,
};

// Words are split at spaces, except between double quotes.
const wordsOf = search => (search.match(/(?:"[^"]*"?|[^\s"])+/g) ?? []).map(word => word.replaceAll('"', '')).filter(Boolean);
const quoted = word => /\s/.test(word) ? `"${word}"` : word;

// labelIn returns the label that a word such as client=a names.
function labelIn(word) {
  const at = word.indexOf('=');
  return at > 0 && {key: word.slice(0, at), value: word.slice(at + 1)};
}

const hasLabel = (trace, {key, value}) => trace.labels.some(label => label.key === key && label.value === value);

// matcher returns a test of traces. A label must match whole, as for -label: client=a is not client=ab.
function matcher(word) {
  const label = labelIn(word), lower = word.toLowerCase();
  // A subtest may well be named size=1.
  if (label) return trace => hasLabel(trace, label) || !trace.labels.some(({key}) => key === label.key) && trace.test.includes(word);
  const has = text => text.toLowerCase().includes(lower);
  const isPlace = /:\d+$/.test(word); // main.go:7 is not main.go:70
  const frames = new Set(report.frames.filter(frame =>
    isPlace ? `${frame.path}:${frame.line}`.toLowerCase().endsWith(lower) : has(frame.name) || has(`${frame.path}:`)));
  const inStack = stack => stack.some(frame => frames.has(frame));
  return trace => frames.has(trace.site.frame) || has(trace.site.type) || trace.site.verdict.name === lower || has(trace.test) ||
    trace.labels.some(({key, value}) => has(key) || has(value)) ||
    inStack(trace.stack) || inStack(trace.inner) || trace.history.some(change => inStack(change.stack));
}

// narrow draws whatever depends on the filters. Each chart ignores its own, so that it still offers the other choices.
function narrow() {
  const matchers = wordsOf(view.search).map(matcher);
  const found = report.traces.filter(trace =>
    (!view.verdicts.size || view.verdicts.has(trace.site.verdict.name)) && matchers.every(matches => matches(trace)));
  const ofAge = trace => !view.ages || trace.age >= view.ages[0] && trace.age < view.ages[1];
  const onPath = trace => view.calls.every((boxes, depth) => boxes.has(boxAt(trace, depth)));
  const byAge = found.filter(ofAge), shown = byAge.filter(onPath);

  for (const site of report.sites) site.shown = [];
  for (const trace of shown) trace.site.shown.push(trace);
  for (const site of report.sites) {
    Object.assign(site, {count: countOf(site.shown), bytes: sum(site.shown, t => t.bytes), age: largest(site.shown, t => t.age)});
  }
  const matching = report.sites.filter(site => site.shown.length);
  view.selected = matching.find(site => site.id === view.selected?.id) ?? matching[0];
  drawFilters();
  drawTable();
  drawDetail();
  drawAges(found.filter(onPath));
  drawFlame(byAge);
}

// setView changes the filters, and keeps them in the address so that they survive a reload.
function setView(changes) {
  Object.assign(view, changes);
  if (byId('search').value !== view.search) byId('search').value = view.search;
  const saved = Object.entries({q: view.search, verdict: [...view.verdicts].join(), age: view.ages?.join()}).filter(([, value]) => value);
  ifAllowed(() => history.replaceState(null, '', `#${new URLSearchParams(saved)}`));
  table.limit = pageSize;
  narrow();
}

function restoreView() {
  const saved = new URLSearchParams(location.hash.slice(1));
  const ages = saved.get('age')?.split(',').map(Number);
  Object.assign(view, {
    search: saved.get('q') ?? '', verdicts: new Set(saved.get('verdict')?.split(',')), ages: ages?.[0] < ages?.[1] ? ages : null,
  });
  byId('search').value = view.search;
}

function drawFilters() {
  const present = new Set(report.sites.map(site => site.verdict));
  const toggle = ({name}) => {
    if (!view.verdicts.delete(name)) view.verdicts.add(name);
    setView({});
  };
  const chip = (name, text, changes) =>
    button({class: 'verdict', key: name, hue: 'var(--accent)', title: 'Remove this filter', onclick: () => setView(changes)}, `${text} ×`);
  redraw(byId('filters'),
    report.verdicts.filter(verdict => present.has(verdict) || view.verdicts.has(verdict.name)).map(verdict => button({
      class: 'verdict', key: verdict.name, hue: verdict.hue, title: verdict.meaning,
      'aria-pressed': view.verdicts.has(verdict.name), onclick: () => toggle(verdict),
    }, verdict.name)),
    view.ages && chip('age', `age ${agesName(view.ages)}`, {ages: null}),
    view.calls.length && chip('calls', `via ${view.callsName}`, {calls: []}));
}

// searchCaveat owns up to the references that may have had a label that is searched for.
function searchCaveat() {
  return wordsOf(view.search).map(labelIn).filter(label => label && label.value !== report.notKept).map(({key}) => {
    const unknown = countOf(report.traces.filter(trace => hasLabel(trace, {key, value: report.notKept})));
    return unknown ? ` ${plural(unknown, 'hidden reference')} may match too: ${key} has too many values to keep.` : '';
  }).join('');
}
