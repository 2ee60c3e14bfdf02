// What emit collects: for each key, its stored text and its values in the order they came.

const MOST_REMEMBERED = 2 ** 16;

let keyTexts = [];
let keyGroups = [];
const byPrimitive = new Map();
const byIdentity = new Map();
const byFields = { names: null, tree: new Map(), size: 0 }; // A quicker way to some of the latter.

// A key's group is the list of its values, unless folding.js has a collector with smaller ones.
let collector = { emit, newGroup: () => [], valuesIn: (group) => group, clear() {} };

function emit(key, value) {
  if (arguments.length !== 2 || --currentCall.emitsLeft < 0) throw emitError(arguments.length);
  const values = byPrimitive.get(key) ?? groupOf(key);
  values.push(typeof value === "number" && value !== 0 ? value : snapshot(value, 0));
}

entryPoints.compileJob = (sourcesText, foldText, skips) => {
  const fold = parseJson(foldText);
  if (fold) collector = foldingCollector(fold);
  entryPoints.compileStages(sourcesText, skips);
  provide(globalThis, { emit: collector.emit });
};

/** Most compound keys have the same few fields, and a Map for each beats making an identity. */
function groupOf(key) {
  if (typeof key !== "object" || key?.constructor !== Object) return groupOfAny(key);
  const names = namesOf(key);
  const usual = (byFields.names ??= names);
  const last = names.length - 1;
  if (last < 0 || last !== usual.length - 1) return groupOfAny(key);
  let node = byFields.tree;
  for (let i = 0; i <= last; i++) {
    const item = key[usual[i]];
    if (names[i] !== usual[i]) return groupOfAny(key);
    let next = node.get(item);
    if (next === undefined) {
      if ((typeof item === "object" && item) || byFields.size++ > MOST_REMEMBERED) return groupOfAny(key);
      node.set(item, (next = i === last ? groupOfAny(key) : new Map()));
    }
    node = next;
  }
  return node;
}

/** The group of a key, by BSON's equality: 1, NumberLong(1) and NumberDecimal("1.0") share one. */
function groupOfAny(key) {
  const primitive = asPrimitive(key);
  const groups = primitive === undefined ? byIdentity : byPrimitive;
  const name = primitive === undefined ? identityOf(key, 0).toWellFormed() : primitive;
  let group = groups.get(name);
  if (group === undefined) {
    keyTexts.push(typeof primitive === "string" ? toJson(primitive) : store(key));
    keyGroups.push((group = collector.newGroup()));
    groups.set(name, group);
  }
  return group;
}

entryPoints.takeKeyLines = () => {
  keyTexts.push(""); // So that every line ends.
  const lines = keyTexts.join("\n");
  for (const index of [byPrimitive, byIdentity, byFields.tree]) index.clear();
  byFields.size = 0;
  keyTexts = [];
  return lines;
};

/** `orderText` lists the groups by key. */
entryPoints.sortGroups = (orderText) => {
  const unsorted = keyGroups;
  keyGroups = parseJson(orderText).map((at) => unsorted[at]);
};

entryPoints.valueCount = (at) => collector.valuesIn(keyGroups[at]).length;

/**
 * A line for each of the next keys. One with many values comes alone, a `piece` at a time.
 * As JSON they are "" if that might change a value: NaN and Infinity turn to null.
 */
entryPoints.valueLines = (start, skip, piece, most, characters, asJson) => {
  const lines = [];
  const end = asJson && !holdsOnlyJson ? start : Math.min(start + most, keyGroups.length);
  for (let i = start, size = 0; i < end && size < characters; i++) {
    const all = collector.valuesIn(keyGroups[i]);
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
  keyGroups = [];
  collector.clear();
  forgetSnapshots();
};
