// The report. It arrives as page.go writes it, with indexes where this puts the things themselves.
let report;

function load(data) {
  const text = index => data.strings[index ?? 0];
  const names = fileNames(data.frames.map(([, , path]) => text(path)));
  const frames = data.frames.map(([name, short, file, line]) => ({
    name: text(name), short: text(short), path: text(file), line, code: data.code[file],
    file: names.get(text(file)), place: `${names.get(text(file))}:${line}`, id: `${text(name)} ${text(file)}:${line}`,
  }));
  const stacks = data.stacks.map(stack => stack.map(index => frames[index]));
  const verdicts = data.verdicts.map(verdict => ({...verdict, hue: `var(--${verdict.name}, var(--lost))`}));

  const toSite = (raw, rank, parent) => {
    const site = {
      ...raw, rank, parent, frame: frames[raw.frame], type: text(raw.type), verdict: verdicts[raw.verdict], advice: text(raw.advice),
      root: stacks[raw.root ?? 0][0], cycle: stacks[raw.cycle ?? 0], candidates: stacks[raw.candidates ?? 0], clues: (raw.clues ?? []).map(text),
    };
    site.id = [site.frame.id, site.type, site.verdict.name, site.root?.id, site.finding].join(' ');
    site.traces = raw.traces.map(trace => ({
      site, count: trace.count, bytes: trace.bytes ?? 0, age: trace.age, dropped: trace.dropped ?? 0, test: text(trace.test),
      heldBy: text(trace.heldBy),
      stack: stacks[trace.stack ?? 0], inner: stacks[trace.inner ?? 0],
      released: stacks[trace.released ?? 0], acquired: stacks[trace.acquired ?? 0],
      labels: (trace.labels ?? []).map(([key, value]) => ({key: text(key), value: text(value)})),
      history: (trace.history ?? []).map(([delta, stack, unreleased]) => ({delta, stack: stacks[stack], unreleased})),
    }));
    site.children = (raw.children ?? []).map(child => toSite(child, rank, site));
    return site;
  };
  const roots = data.sites.map((raw, rank) => toSite(raw, rank, null));
  const sites = roots.flatMap(site => [site, ...site.children]);
  const lines = data.growth?.lines.map(line => ({frame: frames[line.frame], type: text(line.type), counts: line.counts}));
  report = {
    ...data, frames, verdicts, roots, sites, traces: sites.flatMap(site => site.traces), growth: lines && {...data.growth, lines},
  };
}

// fileNames gives each path its shortest ending that no other has: cache/store.go beside disk/store.go.
function fileNames(paths) {
  const names = new Map();
  let unnamed = [...new Set(paths)];
  for (let parts = 1; unnamed.length; parts++) {
    const endings = unnamed.map(path => path.split('/').slice(-parts).join('/'));
    const uses = new Map();
    for (const ending of endings) uses.set(ending, (uses.get(ending) ?? 0) + 1);
    unnamed.forEach((path, i) => uses.get(endings[i]) === 1 && names.set(path, endings[i]));
    unnamed = unnamed.filter(path => !names.has(path));
  }
  return names;
}

const badge = verdict => el('span', {class: 'verdict', hue: verdict.hue, title: verdict.meaning}, verdict.name);
