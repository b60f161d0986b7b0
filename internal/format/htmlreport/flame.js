// The flame graph. A node's children are worked out only when it is wide
// enough to draw, so the cost follows the screen and not the report.
const flameRow = 20, narrowestFlame = .003;

function flameNode(name, parent) {
  return {name, parent, depth: parent ? parent.depth + 1 : 0, count: 0, paths: [], byVerdict: data.verdicts.map(() => 0)};
}

function addPath(node, path) {
  node.paths.push(path);
  node.count += path.stack.count;
  node.byVerdict[path.site.verdict] += path.stack.count;
}

function flameChildren(node) {
  if (node.children) return node.children;
  const children = new Map();
  for (const path of node.paths) {
    // Below the innermost function comes the site's line.
    const at = (path.stack.frames?.length ?? 0) - 1 - node.depth;
    if (at < -1) continue;
    const isLine = at < 0, frame = frames[isLine ? path.site.frame : path.stack.frames[at]];
    const key = isLine ? path.site : frame.name;
    if (!children.has(key)) {
      children.set(key, Object.assign(flameNode(isLine ? frame.place : frame.short, node), isLine && {site: path.site}));
    }
    addPath(children.get(key), path);
  }
  return node.children = [...children.values()].sort((a, b) => b.count - a.count);
}

function drawFlame(sites, select) {
  const root = flameNode('all', null);
  for (const site of sites) for (const stack of site.stacks) addPath(root, {site, stack});

  const zoom = focus => {
    const boxes = [];
    let rows = 0;
    const draw = (node, left, width) => {
      const most = Math.max(...node.byVerdict);
      const box = el('button', {
        type: 'button',
        hue: most === node.count ? hueOf(node.byVerdict.indexOf(most)) : 'var(--muted)',
        title: `${node.name}\n${plural(node.count, 'reference')}, ${rounded(100 * node.count / root.count)}%`,
        onclick: () => {
          if (node.site) select(node.site);
          zoom(node);
        },
      }, node.name);
      Object.assign(box.style, {left: `${100 * left}%`, width: `${100 * width}%`, top: `${node.depth * flameRow}px`});
      boxes.push(box);
      rows = Math.max(rows, node.depth + 1);
    };
    for (let above = focus.parent; above; above = above.parent) draw(above, 0, 1);
    const queue = focus.count ? [[focus, 0]] : [];
    for (let [node, left] of queue) {
      draw(node, left, node.count / focus.count);
      for (const child of flameChildren(node)) {
        if (child.count / focus.count < narrowestFlame) break;
        queue.push([child, left]);
        left += child.count / focus.count;
      }
    }
    byId('flame').replaceChildren(...boxes);
    byId('flame').style.height = `${rows * flameRow}px`;
  };
  zoom(root);
}
