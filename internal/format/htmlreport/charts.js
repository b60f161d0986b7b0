// The age distribution, and growth over time.

// plot empties box and returns a drawing with grid lines from 0 to at least top.
function plot(box, top, label) {
  const width = box.clientWidth, height = box.clientHeight;
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(top / 4, 1)));
  const step = magnitude * [1, 2, 5, 10].find(n => n * magnitude * 4 >= top);
  const ceiling = Math.max(Math.ceil(top / step), 1) * step;
  const left = 40, right = width - 6, bottom = height - 20;
  const y = value => bottom - value / ceiling * (bottom - 8);
  const node = svg('svg', {width, height, role: 'img', 'aria-label': label});
  for (let value = 0; value <= ceiling; value += step) {
    node.append(
      svg('line', {class: 'grid', x1: left, x2: right, y1: y(value), y2: y(value)}),
      svg('text', {x: left - 7, y: y(value) + 4, 'text-anchor': 'end'}, compact(value)));
  }
  box.replaceChildren(node);
  const tick = (x, text, anchor = 'middle') => node.append(svg('text', {x, y: height - 4, 'text-anchor': anchor}, text));
  return {node, left, right, y, tick};
}

// The chart shows the steps of this ladder that end just above the oldest reference.
const ageLadder = [
  ...[1, 3, 10, 30, 100, 300], ...[1, 3, 10, 30].map(s => s * 1e3), ...[1, 3, 10, 30].map(min => min * 6e4),
  ...[1, 3, 10].map(h => h * 36e5), ...[1, 3, 10, 30].map(d => d * 864e5), Infinity,
];
const ageBins = 8;

function drawAges(sites) {
  const oldest = largest([...sites], site => site.age);
  const ageLimits = ageLadder.slice(0, Math.max(ageLadder.findIndex(limit => oldest < limit) + 1, ageBins)).slice(-ageBins);
  const bins = ageLimits.map(() => data.verdicts.map(() => 0));
  for (const site of sites) {
    for (const [ms, count] of site.ages ?? [[site.age, site.count]]) {
      bins[ageLimits.findIndex(limit => ms < limit)][site.verdict] += count;
    }
  }
  const {node, left, right, y, tick} = plot(byId('ages'), largest(bins, bin => sum(bin, n => n)), 'References by age');
  const width = (right - left) / bins.length;
  bins.forEach((bin, i) => {
    const name = isFinite(ageLimits[i]) ? '<' + age(ageLimits[i]) : 'older';
    if (width > 46 || i % 2 === 0) tick(left + (i + .5) * width, name);
    let below = 0;
    bin.forEach((count, verdict) => {
      if (!count) return;
      const height = Math.max(y(below) - y(below + count), 1.5);
      node.append(svg('rect', {x: left + (i + .16) * width, width: .68 * width, y: y(below) - height, height, fill: hueOf(verdict)},
        svg('title', {}, `${number(count)} ${data.verdicts[verdict]}, ${name}`)));
      below += count;
    });
  });
}

// Lines stand for sites, not verdicts, so they have colours of their own.
const seriesHues = ['#e8590c', '#0ca678', '#d6409f', '#5c7cfa', '#94a80f', '#15aabf'];

function drawGrowth() {
  byId('growth-card').hidden = !data.growth;
  if (!data.growth) return;
  const {times, counts} = data.growth;
  const {node, left, right, y, tick} = plot(byId('growth'), largest(counts.flat(), n => n), 'References over time');
  const first = times[0], span = Math.max(times.at(-1) - first, 1);
  const x = time => left + (time - first) / span * (right - left);
  const clock = time => new Date(time).toLocaleString('en', {
    hourCycle: 'h23', hour: '2-digit', minute: '2-digit',
    ...span < 6e5 && {second: '2-digit'}, ...span > 864e5 && {month: 'short', day: 'numeric'},
  });
  tick(left, clock(first), 'start');
  tick(x(first + span / 2), clock(first + span / 2));
  tick(right, clock(first + span), 'end');
  counts.forEach((series, i) => node.append(svg('polyline', {
    class: 'series', stroke: seriesHues[i], points: series.map((n, at) => `${x(times[at])},${y(n)}`).join(' '),
  })));
  const cursor = node.appendChild(svg('line', {stroke: 'var(--muted)', y1: 8, y2: y(0), visibility: 'hidden'}));
  const showLegend = at => {
    byId('growth-when').textContent = `${plural(times.length, 'snapshot')}; counts at ${clock(times[at])}`;
    byId('legend').replaceChildren(...data.growth.frames.map((frame, i) =>
      el('li', {hue: seriesHues[i]}, frames[frame].place + ' ', el('b', {}, number(counts[i][at])))));
  };
  node.onpointermove = event => {
    const distance = at => Math.abs(x(times[at]) - event.offsetX);
    const at = times.reduce((best, _, i) => distance(i) <= distance(best) ? i : best, 0);
    fill(cursor, {x1: x(times[at]), x2: x(times[at]), visibility: 'visible'}, []);
    showLegend(at);
  };
  node.onpointerleave = () => {
    cursor.setAttribute('visibility', 'hidden');
    showLegend(times.length - 1);
  };
  showLegend(times.length - 1);
}
