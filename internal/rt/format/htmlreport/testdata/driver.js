// Works the page in a frame as a reader would, and keeps a line for each check.
export const lines = [];
let frame, scene;

export const view = () => frame.contentWindow;
export const all = selector => [...frame.contentDocument.querySelectorAll(selector)];
export const one = selector => all(selector)[0];
export const texts = selector => all(selector).filter(node => node.checkVisibility()).map(node => node.textContent);
export const focused = () => frame.contentDocument.activeElement;
export const top = node => node.getBoundingClientRect().top;
export const labelled = (selector, text) => all(selector).find(node => (node.getAttribute('aria-label') ?? node.textContent).includes(text));

export function click(selector, text = '') {
  const node = labelled(selector, text);
  node.focus();
  node.click();
}

export const press = key => focused().dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true, cancelable: true}));

// A script cannot press Tab, so this lists where Tab would stop.
export const tabStops = () => all('button, input, summary, a[href], [tabindex]').filter(node => node.tabIndex >= 0 && node.checkVisibility());

export function check(name, got, want) {
  const ok = want instanceof RegExp ? want.test(got) : JSON.stringify(got) === JSON.stringify(want);
  lines.push(ok ? `ok ${scene}: ${name}` : `FAIL ${scene}: ${name}: got ${JSON.stringify(got)}, want ${want}`);
}

export async function until(name, condition) {
  for (const end = Date.now() + 120000; !condition() && Date.now() < end;) await new Promise(done => setTimeout(done, 10));
  check(name, Boolean(condition()), true);
}

export const search = text => new Promise(done => {
  new MutationObserver(done).observe(one('#detail'), {childList: true});
  one('#search').value = text;
  one('#search').dispatchEvent(new Event('input'));
});

const loaded = (node, start) => new Promise(done => {
  node.onload = () => done(node);
  start();
});
export const reload = () => loaded(frame, () => view().location.reload());

export function openFrame(path, width = 1400) {
  const node = Object.assign(document.createElement('iframe'), {src: `/${path}`, width, height: 700});
  return loaded(node, () => document.body.prepend(node));
}

export async function play(name, opening, checks) {
  [scene, frame] = [name, await opening];
  view().onerror = message => lines.push(`FAIL ${name}: ${message}`);
  frame.contentDocument.addEventListener('securitypolicyviolation', event => lines.push(`FAIL ${name}: breaks ${event.violatedDirective}`));
  try {
    await checks();
  } catch (error) {
    lines.push(`FAIL ${name}: ${error} ${error.stack}`);
  }
  frame.remove();
}
