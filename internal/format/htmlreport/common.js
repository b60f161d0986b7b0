// The page's data, and helpers. Text from a report only ever becomes a text
// node or an attribute's value.
const data = JSON.parse(document.getElementById('data').textContent);
const byId = id => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node[name] = value;
    else if (name === 'hue') node.style.setProperty('--hue', value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const frames = data.frames.map(([name, short, file, line]) => {
  const path = data.strings[file];
  const base = path.slice(path.lastIndexOf('/') + 1);
  return {name: data.strings[name], short: data.strings[short], file, path, base, line, place: `${base}:${line}`};
});
const withChildren = site => [site, ...site.children ?? []];
const hueOf = verdict => `var(--${data.verdicts[verdict]})`;
const badge = verdict => el('span', {class: 'verdict', hue: hueOf(verdict)}, data.verdicts[verdict]);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);

const number = new Intl.NumberFormat('en').format;
const compact = new Intl.NumberFormat('en', {notation: 'compact'}).format;
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
const rounded = n => String(Number(n.toFixed(n < 10 ? 1 : 0)));

function size(bytes) {
  if (!bytes) return '–';
  const power = Math.floor(Math.log2(bytes) / 10);
  return `${rounded(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'][power]}`;
}

function age(ms) {
  const unit = [[864e5, 'd'], [36e5, 'h'], [6e4, 'min'], [1e3, 's'], [1, 'ms']].find(([length]) => ms >= length);
  return unit ? `${rounded(ms / unit[0])} ${unit[1]}` : '<1 ms';
}
