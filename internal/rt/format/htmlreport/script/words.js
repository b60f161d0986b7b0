// Figures, and how they are written.
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);
const countOf = traces => sum(traces, trace => trace.count);

// groupsOf returns the traces of each key, those with the most references first, and then the oldest.
function groupsOf(traces, keyOf) {
  const groups = new Map();
  for (const trace of traces) {
    const key = keyOf(trace);
    if (key === undefined) continue;
    const group = groups.get(key) ?? groups.set(key, {key, traces: [], count: 0, age: 0}).get(key);
    group.traces.push(trace);
    group.count += trace.count;
    group.age = Math.max(group.age, trace.age);
  }
  return [...groups.values()].sort((a, b) => b.count - a.count || b.age - a.age);
}

const number = new Intl.NumberFormat('en').format;
const compact = new Intl.NumberFormat('en', {notation: 'compact'}).format;
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
const rounded = n => String(Number(n.toFixed(n < 10 ? 1 : 0)));
const sentence = text => text && `${text[0].toUpperCase()}${text.slice(1)}.`;

function size(bytes) {
  if (!bytes) return '–';
  const power = Math.floor(Math.log2(bytes) / 10);
  return `${rounded(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'][power]}`;
}

function age(ms) {
  const unit = [[864e5, 'd'], [36e5, 'h'], [6e4, 'min'], [1e3, 's'], [1, 'ms']].find(([length]) => ms >= length);
  return unit ? `${rounded(ms / unit[0])} ${unit[1]}` : '<1 ms';
}
