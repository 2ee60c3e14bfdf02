// Emits that core/mapreduce/columnar worked out, as a list for each leaf of the key and the value.

let loadedLeaves = [];
let makeEmitter = null;

/** The paths of the leaves start with "key" or "value". Each name is quoted. */
entryPoints.layOutEmits = (pathsText) => {
  const paths = parseJson(pathsText);
  const literal = (leaves, depth) => {
    if (leaves.length === 1 && paths[leaves[0]].length === depth) return `leaf${leaves[0]}[at]`;
    const byName = Map.groupBy(leaves, (leaf) => paths[leaf][depth]);
    return `{${[...byName].map(([name, inner]) => `${toJson(name)}: ${literal(inner, depth + 1)}`)}}`;
  };
  const all = [...paths.keys()];
  const [key, value] = ["key", "value"].map((name) => literal(all.filter((leaf) => paths[leaf][0] === name), 1));
  makeEmitter = generated(`(emit, ${all.map((leaf) => `leaf${leaf}`)}) => {
    for (var at = 0, count = leaf0.length; at < count; at++) emit(${key}, ${value});
  }`);
};

entryPoints.loadEmits = (...texts) => {
  enterStage("map");
  loadedLeaves = [];
  for (let i = 0; i < texts.length; i += 2) loadedLeaves.push(loadTagged(texts[i], texts[i + 1]));
};

function passLoadedEmitsTo(receiver) {
  makeEmitter(receiver, ...loadedLeaves.splice(0));
}

const isUnfolded = (key) => collector.isUnfolded(byPrimitive.get(key) ?? groupOf(key));

entryPoints.unfoldedKeys = () => {
  const found = [];
  passLoadedEmitsTo((key) => found.push(isUnfolded(key)));
  return toJson(found);
};

/** `marks` has a "1" for each emit that stands for several. Returns whether all those were regular. */
entryPoints.emitLoaded = (marks) => {
  currentCall.emitsLeft = MOST_EMITS;
  let [at, holds] = [0, true];
  const { emit } = collector;
  passLoadedEmitsTo((key, value) => {
    emit(key, value);
    if (metOddValue && marks[at] === "1" && isUnfolded(key)) holds = false;
    at++;
  });
  return holds;
};

/** The loaded emits become the groups to reduce, of these sizes. Returns a line for each key. */
entryPoints.groupLoaded = (sizesText) => {
  const sizes = parseJson(sizesText);
  const [lines, made] = [[], []];
  let [values, left] = [null, 0];
  passLoadedEmitsTo((key, value) => {
    if (left-- > 0) return values.push(value);
    left = sizes[made.push((values = [value])) - 1] - 1;
    lines.push(typeof key === "string" ? jsonString(key) : store(key));
  });
  setGroups(made);
  return lines.join("\n");
};

/** Whether map, on the loaded documents, emits exactly what is loaded. */
entryPoints.mapsToLoadedEmits = () => {
  const [expected, found] = [[], []];
  const recorder = (texts) => (key, value) => void texts.push(store([key, value], true));
  passLoadedEmitsTo(recorder(expected));
  provide(globalThis, { emit: recorder(found) });
  try {
    for (let at = 0; at < documentCount; at++) callStage("map", undefined, documentAt(at));
  } catch {
    return false;
  } finally {
    provide(globalThis, { emit: collector.emit });
  }
  return found.join("\n") === expected.join("\n");
};
