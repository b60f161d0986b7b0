// The flame graph. A box's children are worked out only if it is drawn, so the
// cost follows the screen and not the report.
const flameRow = 20, narrowestBox = 14; // in pixels

// boxAt returns the key of the box that trace passes through at a depth: its
// functions from the outermost, and then its site's line.
function boxAt(trace, depth) {
  const at = trace.stack.length - 1 - depth;
  return at >= 0 ? trace.stack[at].name : at === -1 ? trace.site.frame.id : undefined;
}

function boxName({traces: [trace]}, depth) {
  return trace.stack[trace.stack.length - 1 - depth]?.short ?? trace.site.frame.place;
}

// gather returns lists of groups, one for each box. Those of fewer than least references
// share a box. If the reader has just opened that box, they are spread over as many as fit.
function gather(groups, least, opened) {
  const boxes = [];
  let filled = Infinity;
  for (const group of groups) {
    const shares = group.count < least && boxes.at(-1)?.[0].count < least && (!opened || filled < 4 * least);
    if (shares) boxes.at(-1).push(group);
    else boxes.push([group]);
    filled = (shares ? filled : 0) + group.count;
  }
  return boxes;
}

function drawFlame(traces) {
  const total = countOf(traces), pixels = Math.max(byId('flame').clientWidth, 200), nodes = [];
  const draw = (name, traces, calls, left, width) => {
    const count = countOf(traces), worst = report.verdicts.find(verdict => traces.some(trace => trace.site.verdict === verdict));
    const label = `${name}: ${plural(count, 'reference')}, ${rounded(100 * count / total)}%`;
    const node = button({
      key: calls.map(boxes => boxes.values().next().value).join('\n'), title: label, 'aria-label': label,
      hue: worst.hue,
      style: {left: `${100 * left}%`, width: `${100 * width}%`, top: `${calls.length * flameRow}px`},
      onclick: () => setView({calls, callsName: name}),
      onfocus: () => { byId('flame-figure').textContent = label; },
    }, name);
    nodes.push(Object.assign(node, {depth: calls.length}));
  };
  const drawBelow = (traces, calls, left, width) => {
    const depth = calls.length, chosen = view.calls[depth];
    const groups = groupsOf(traces, trace => boxAt(trace, depth)).filter(({key}) => !chosen || chosen.has(key));
    const share = width / (chosen ? countOf(groups) : countOf(traces)); // of one reference
    for (const box of gather(groups, narrowestBox / pixels / share, Boolean(chosen))) {
      const inside = box.flatMap(group => group.traces), path = [...calls, new Set(box.map(group => group.key))];
      const boxWidth = share * countOf(box);
      draw(box.length > 1 ? `${number(box.length)} smaller` : boxName(box[0], depth), inside, path, left, boxWidth);
      if (box.length === 1 && boxWidth * pixels >= narrowestBox) drawBelow(inside, path, left, boxWidth);
      left += boxWidth;
    }
  };
  if (total) {
    draw('all', traces, [], 0, 1);
    drawBelow(traces, [], 0, 1);
  }
  byId('flame-figure').textContent = '';
  redraw(byId('flame'), nodes);
  oneTabStop(nodes, node => node.depth === view.calls.length);
  byId('flame').style.height = `${(largest(nodes, node => node.depth) + 1) * flameRow}px`;
}

// The boxes are in the order of a walk from the top, so a box's first child follows it.
function setUpFlame() {
  const before = (nodes, at, depth) => nodes.slice(0, at).findLast(node => node.depth === depth);
  moveByKeys(byId('flame'), 'button', {
    ArrowUp: (nodes, at) => before(nodes, at, nodes[at].depth - 1),
    ArrowDown: (nodes, at) => nodes[at + 1]?.depth > nodes[at].depth ? nodes[at + 1] : null,
    ArrowLeft: (nodes, at) => before(nodes, at, nodes[at].depth),
    ArrowRight: (nodes, at) => nodes.slice(at + 1).find(node => node.depth === nodes[at].depth),
  });
}
