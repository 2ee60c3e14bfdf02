// The map stage. Python drives it a batch at a time, and takes the groups away when they grow large.

const SLICE_MILLISECONDS = 2;
const now = performance.now.bind(performance);

let documents = [];
let nextDocument = 0;
let emitCount = 0;

entryPoints.documentCount = () => documents.length;
entryPoints.emitCount = () => emitCount;

/** `load` for many values, which tend to have the same types in the same places. */
function loadMany(text, typed, marks) {
  if (typed) return load(text, true);
  const items = parseJson(text);
  const first = marks && items[0];
  for (const [tag, make] of typeof first === "object" && first ? USUAL_TAGS : []) {
    for (let i = first[tag] === undefined ? items.length : 0; i < items.length; i++) {
      const inside = items[i]?.[tag];
      if (inside !== undefined) marks--, (items[i] = make(inside));
    }
    for (const name of namesOf(first).filter((name) => first[name]?.[tag] !== undefined)) {
      for (let i = 0; i < items.length; i++) {
        const inside = items[i]?.[name]?.[tag];
        if (inside !== undefined) marks--, (items[i][name] = make(inside));
      }
    }
  }
  return marks ? revive(items, false) : items;
}

const USUAL_TAGS = Object.entries({ $date: date, $oid: objectId });

entryPoints.loadDocuments = (...text) => {
  enterStage("map");
  documents = loadMany(...text);
};

let assemble;

/** Builds documents of just the fields that map reads. Each has `loadMany`'s three arguments. */
entryPoints.loadColumns = (namesText, count, ...columns) => {
  enterStage("map");
  const names = parseJson(namesText);
  // One object literal is several times faster than a loop over the names.
  const fields = names.map((name, i) => `${name === "__proto__" ? `["${name}"]` : toJson(name)}: column${i}[at]`);
  assemble ??= Function(
    "count",
    ...names.map((_, i) => `column${i}`),
    `const all = []; for (let at = 0; at < count; at++) all[at] = {${fields}}; return all`,
  );
  documents = assemble(count, ...names.map((_, i) => loadMany(...columns.slice(3 * i, 3 * i + 3))));
};

/**
 * Maps for a moment, so that Python can look at the heap. Returns whether documents remain.
 * This is `callStage`, written out for speed.
 */
entryPoints.map = () => {
  const [all, map, call, until] = [documents, stages.map, currentCall, now() + SLICE_MILLISECONDS];
  const count = all.length;
  let [next, emits] = [nextDocument, 0];
  try {
    while (next < count) {
      call.emitsLeft = MOST_EMITS;
      map.call((call.input = all[next++]));
      const emitted = MOST_EMITS - call.emitsLeft;
      emits += emitted;
      if (((next & 15) === 0 || emitted > 100) && now() > until) break;
    }
  } catch (error) {
    call.position = next - 1;
    throw error;
  }
  emitCount += emits;
  nextDocument = next < count ? next : 0;
  if (next === count) documents = [];
  return next < count;
};
