// The scripts are joined into one, which ends with a call of main.
function show(data) {
  load(data);
  drawHeader();
  drawEmpty();
  drawGrowth();
  narrow();
}

function main() {
  byId('plain').remove();
  byId('app').hidden = false;
  for (const setUp of [setUpTheme, setUpTable, setUpAges, setUpFlame, setUpLive, restoreView]) setUp();
  show(JSON.parse(byId('data').textContent));
  let width = innerWidth;
  onresize = () => {
    if (width === innerWidth) return; // a phone's address bar comes and goes as it scrolls
    width = innerWidth;
    drawGrowth();
    narrow();
  };
  onhashchange = () => {
    restoreView();
    narrow();
  };
}
