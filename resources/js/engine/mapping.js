// The map stage. Python drives it a batch at a time, and takes the groups away when they grow large.

const SLICE_MILLISECONDS = 2;
const now = performance.now.bind(performance);

let map, reduce, finalize;
let position = -1; // Of the document or key being worked on, for an error to name.
let documents = [];
let nextDocument = 0;
let emitCount = 0;

entryPoints.position = () => position;
entryPoints.documentCount = () => documents.length;
entryPoints.emitCount = () => emitCount;

entryPoints.compileJob = (text, foldText) => {
  const fold = parseJson(foldText);
  const jobEmit = fold ? startFolding(fold) : emit;
  [map, reduce, finalize] = Object.entries(parseJson(text)).map(([name, source]) => {
    stage = name;
    return compile(name, source);
  });
  provide(globalThis, { emit: jobEmit });
};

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
  [stage, position, nextDocument] = ["map", -1, 0];
  documents = loadMany(...text);
};

let assemble;

/** Builds documents of just the fields that map reads. Each has `loadMany`'s three arguments. */
entryPoints.loadColumns = (namesText, count, ...columns) => {
  [stage, position, nextDocument] = ["map", -1, 0];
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

/** Maps for a moment, so that Python can look at the heap. Returns whether documents remain. */
entryPoints.map = () => {
  const [all, call, until] = [documents, map, now() + SLICE_MILLISECONDS];
  const count = all.length;
  let next = nextDocument;
  while (next < count) {
    emitsLeft = MOST_EMITS;
    call.call((given = all[(position = next++)]));
    const emitted = MOST_EMITS - emitsLeft;
    emitCount += emitted;
    if (((next & 15) === 0 || emitted > 100) && now() > until) break;
  }
  [position, nextDocument] = [-1, next];
  if (next === count) documents = [];
  return next < count;
};

entryPoints.takeKeyLines = () => {
  keyTexts.push(""); // So that every line ends.
  const lines = keyTexts.join("\n");
  forgetKeys();
  return lines;
};

/** `orderText` lists the groups by key. */
entryPoints.sortGroups = (orderText) => {
  const unsorted = keyGroups;
  keyGroups = parseJson(orderText).map((at) => unsorted[at]);
};

entryPoints.valueCount = (at) => valuesIn(keyGroups[at]).length;

/**
 * A line for each of the next keys. One with many values comes alone, a `piece` at a time.
 * As JSON they are "" if that might change a value: NaN and Infinity turn to null.
 */
entryPoints.valueLines = (start, skip, piece, most, characters, asJson) => {
  const lines = [];
  const end = asJson && !holdsOnlyJson ? start : Math.min(start + most, keyGroups.length);
  for (let i = start, size = 0; i < end && size < characters; i++) {
    const all = valuesIn(keyGroups[i]);
    const isLong = all.length > piece;
    if (size && isLong) break;
    const values = isLong ? all.slice(skip, skip + piece) : all;
    const line = asJson ? toJson(values) : store(values, true, -1);
    if (size && line.length > characters) break;
    size += isLong ? characters : line.length;
    lines.push(line);
  }
  const text = lines.join("\n");
  return asJson && (!holdsOnlyJson || text.includes("null")) ? "" : text;
};

entryPoints.forgetGroups = () => {
  [keyGroups, totals] = [[], []];
  holdsOnlyJson = true;
};
