// The age chart. It shows the steps of this ladder that end just above the oldest reference.
const ageLadder = [
  ...[1, 3, 10, 30, 100, 300], ...[1, 3, 10, 30].map(s => s * 1e3), ...[1, 3, 10, 30].map(min => min * 6e4),
  ...[1, 3, 10].map(h => h * 36e5), ...[1, 3, 10, 30].map(d => d * 864e5), Infinity,
];
const ageBars = 8, tallestBar = 96;

const agesName = ([from, below]) => !from ? `under ${age(below)}` : isFinite(below) ? `${age(from)} to ${age(below)}` : `over ${age(from)}`;

function drawAges(traces) {
  const oldest = largest(report.traces, trace => trace.age);
  const limits = ageLadder.slice(0, Math.max(ageLadder.findIndex(limit => oldest < limit) + 1, ageBars)).slice(-ageBars);
  const groups = groupsOf(traces, trace => limits.find(limit => trace.age < limit));
  redraw(byId('ages'), limits.map((below, i) => {
    const ages = [limits[i - 1] ?? 0, below], group = groups.find(({key}) => key === below);
    const name = el('span', {class: 'muted'}, isFinite(below) ? `<${age(below)}` : 'older');
    if (!group) return el('div', {}, name);
    const parts = groupsOf(group.traces, trace => trace.site.verdict);
    const chosen = view.ages?.join() === ages.join();
    const label = `${agesName(ages)}: ${parts.map(({key, count}) => `${number(count)} ${key.name}`).join(', ')}`;
    return button({key: below, title: label, 'aria-label': label, 'aria-pressed': chosen, onclick: () => setView({ages: chosen ? null : ages})},
      el('b', {}, compact(group.count)),
      parts.reverse().map(({key, count}) => el('i', {hue: key.hue, style: {height: `${Math.max(tallestBar * count / groups[0].count, 2)}px`}})),
      name);
  }));
  oneTabStop(byId('ages').querySelectorAll('button'), node => node.ariaPressed === 'true');
}

const setUpAges = () => moveByKeys(byId('ages'), 'button', {ArrowLeft: previous, ArrowRight: following});
