// Following a service, and asking it for a check. Whatever goes wrong, the last report stays on the screen.
const shortestPause = 5000, pausePerWork = 19;

function setUpLive() {
  const form = byId('live'), say = text => { byId('live-status').textContent = text; };
  if (!form) return;
  byId('live-place').append(form);
  byId('follow').parentNode.hidden = false;
  let timer, asked = 0, checking = false;

  const ask = async method => {
    clearTimeout(timer);
    const began = performance.now(), turn = ++asked;
    try {
      const response = await fetch(form.dataset.url, {method, cache: 'no-store'});
      if (response.status === 429) {
        say(`A check was asked for a moment ago. Try again in ${response.headers.get('Retry-After') ?? 'a few'} s.`);
      } else {
        if (!response.ok) throw new Error(`HTTP ${response.status}`);
        const data = await response.json();
        if (turn !== asked) return; // a check has overtaken this
        say(data.process !== report.process ? 'The service has restarted.' : method === 'POST' ? 'Checked.' : '');
        show(data);
      }
    } catch (error) {
      say(`The service does not answer (${error.message}). This is its last report.`);
    }
    // A report of a large heap takes a while, and must cost the service little.
    if (turn === asked) timer = setTimeout(follow, Math.max(shortestPause, pausePerWork * (performance.now() - began)));
  };
  // A new report would clear the text that the reader has selected.
  const follow = () => {
    if (byId('follow').checked && !document.hidden && getSelection().isCollapsed) ask('GET');
    else timer = setTimeout(follow, shortestPause);
  };
  byId('follow').addEventListener('change', () => byId('follow').checked && !checking && ask('GET'));
  form.onsubmit = async event => {
    event.preventDefault();
    if (checking) return;
    checking = true;
    say('Checking…');
    await ask('POST');
    checking = false;
  };
  timer = setTimeout(follow, shortestPause);
}
