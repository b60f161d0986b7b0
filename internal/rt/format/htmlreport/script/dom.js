// Making elements, and keeping the keyboard's place among them. Text from a
// report only ever becomes a text node or an attribute's value.
const byId = id => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (name === 'hue') node.style.setProperty('--hue', value);
    else if (name === 'style') Object.assign(node.style, value); // a policy may forbid the attribute
    else if (name === 'key') node.dataset.key = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child) node.append(child);
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const button = (attributes, ...children) => el('button', {type: 'button', ...attributes}, ...children);

// redraw gives box new children. The focus passes to the one with the same key,
// or else to the first that takes it.
function redraw(box, ...children) {
  const focused = box !== document.activeElement && box.contains(document.activeElement) && document.activeElement;
  box.replaceChildren();
  fill(box, {}, children);
  if (!focused) return;
  const keyed = [...box.querySelectorAll('[data-key]')];
  (keyed.find(node => node.dataset.key === focused.dataset.key) ?? keyed[0] ?? byId('search')).focus({preventScroll: true});
}

// oneTabStop leaves only one of nodes in the order of the Tab key. Arrows reach the others.
function oneTabStop(nodes, preferred) {
  nodes = [...nodes];
  const stop = nodes.find(node => node === document.activeElement) ?? nodes.find(preferred) ?? nodes[0];
  for (const node of nodes) node.tabIndex = node === stop ? 0 : -1;
}

// moveByKeys has the keys move the focus among the nodes in box. Each function of
// moves returns the node to go to from the focused one.
function moveByKeys(box, selector, moves, arrived = () => {}) {
  box.addEventListener('keydown', event => {
    const nodes = [...box.querySelectorAll(selector)];
    const move = {Home: () => nodes[0], End: () => nodes.at(-1), ...moves}[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const next = move(nodes, nodes.indexOf(event.target)) ?? event.target;
    next.focus();
    oneTabStop(nodes, () => false);
    arrived(next);
  });
}
const previous = (nodes, at) => nodes[at - 1], following = (nodes, at) => nodes[at + 1];

// A sandboxed page may use neither storage nor history, and does without.
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
