// Growth over time. Lines stand for sites, not verdicts, so they have colours of their own.
const lineHues = ['#e8590c', '#0ca678', '#d6409f', '#5c7cfa', '#94a80f', '#15aabf'];

// The time that the reader points at, or null for the latest.
let pointedTime = null;

// plot empties box and returns a drawing with grid lines from 0 to at least top.
function plot(box, top) {
  const width = box.clientWidth, height = box.clientHeight;
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(top / 4, 1)));
  const step = magnitude * [1, 2, 5, 10].find(n => n * magnitude * 4 >= top);
  const ceiling = Math.max(Math.ceil(top / step), 1) * step;
  const left = 40, right = width - 6, bottom = height - 20;
  const y = value => bottom - value / ceiling * (bottom - 8);
  const node = svg('svg', {width, height, 'aria-hidden': true});
  for (let value = 0; value <= ceiling; value += step) {
    node.append(
      svg('line', {class: 'grid', x1: left, x2: right, y1: y(value), y2: y(value)}),
      svg('text', {x: left - 7, y: y(value) + 4, 'text-anchor': 'end'}, compact(value)));
  }
  box.replaceChildren(node);
  const tick = (x, text, anchor = 'middle') => node.append(svg('text', {x, y: height - 4, 'text-anchor': anchor}, text));
  return {node, left, right, y, tick};
}

function drawGrowth() {
  byId('growth-card').hidden = !report.growth;
  if (!report.growth) return;
  const {times, lines, restarts = []} = report.growth, box = byId('growth'), last = times.length - 1;
  const {node, left, right, y, tick} = plot(box, largest(lines, line => largest(line.counts, n => n)));
  const first = times[0], span = Math.max(times[last] - first, 1);
  const x = time => left + (time - first) / span * (right - left);
  const clock = time => new Date(time).toLocaleString('en', {
    hourCycle: 'h23', hour: '2-digit', minute: '2-digit',
    ...span < 6e5 && {second: '2-digit'}, ...span > 864e5 && {month: 'short', day: 'numeric'},
  });
  tick(left, clock(first), 'start');
  tick(x(first + span / 2), clock(first + span / 2));
  tick(right, clock(first + span), 'end');
  for (const at of restarts) node.append(svg('line', {class: 'restart', x1: x(times[at]), x2: x(times[at]), y1: 8, y2: y(0)}));
  // A line starts afresh at each restart. Its first step has no length, so that a lone snapshot shows as a dot.
  const step = (n, at) => `${at === 0 || restarts.includes(at) ? `M${x(times[at])},${y(n)}` : ''}L${x(times[at])},${y(n)}`;
  lines.forEach(({counts}, i) => node.append(svg('path', {class: 'series', stroke: lineHues[i], d: counts.map(step).join('')})));
  const cursor = node.appendChild(svg('line', {stroke: 'var(--muted)', y1: 8, y2: y(0)}));

  const names = lines.map(({frame, type}) =>
    lines.filter(other => other.frame.place === frame.place).length > 1 ? `${frame.place} ${type}` : frame.place);
  const nearest = distance => times.reduce((best, time, i) => Math.abs(distance(time)) <= Math.abs(distance(times[best])) ? i : best, 0);
  let shown;
  const show = at => {
    shown = Math.min(Math.max(at, 0), last);
    pointedTime = shown === last ? null : times[shown];
    const when = clock(times[shown]), figures = lines.map(({counts}) => number(counts[shown]));
    fill(cursor, {x1: x(times[shown]), x2: x(times[shown]), visibility: shown === last ? 'hidden' : 'visible'}, []);
    fill(box, {'aria-valuemax': last, 'aria-valuenow': shown, 'aria-valuetext': `${when}: ${names.map((name, i) => `${name} ${figures[i]}`).join(', ')}`}, []);
    byId('growth-when').textContent = `${plural(times.length, 'snapshot')}${restarts.length ? `, ${plural(restarts.length, 'restart')} (dashed)` : ''}; counts at ${when}`;
    redraw(byId('legend'), names.map((name, i) => el('li', {hue: lineHues[i]}, `${name} `, el('b', {}, figures[i]))));
  };
  box.onpointerdown = box.onpointermove = event => {
    const pointer = event.clientX - box.getBoundingClientRect().left;
    show(nearest(time => x(time) - pointer));
  };
  box.onpointerleave = event => event.pointerType === 'mouse' && show(last);
  box.onkeydown = event => {
    const at = {ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last}[event.key];
    if (at === undefined) return;
    event.preventDefault();
    show(at);
  };
  show(pointedTime === null ? last : nearest(time => time - pointedTime));
}
