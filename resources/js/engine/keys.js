// Finding the group of an emitted key.

const MOST_BRANCHES = 2 ** 16;

let keyTexts = [];
const byPrimitive = new Map();
const byIdentity = new Map();

// Quicker ways to some of the latter: for dates and the like, and for compound keys, which tend to
// have the same few fields. A tree with a level for each field beats making an identity.
const byStandIn = new Map();
const standIns = new Map();
const byFields = { names: null, tree: new Map(), branches: 0 };
const NEGATIVE_ZERO = {};

// Of equal keys, such as 1 and NumberLong(1), the first stands. Where documents come out of order
// that is not known, so each spelling gets a group, and Python sees whether any two are equal.
let keepsSpellings = false;

entryPoints.keepSpellings = () => void (keepsSpellings = true);

/** One object for all dates, or all values of BSON's own types, that are alike. Otherwise undefined. */
function standInFor(value) {
  const name = value[STORED] ?? (value instanceof NativeDate ? value.getTime() : undefined);
  let standIn = standIns.get(name);
  if (standIn === undefined && name !== undefined && standIns.size < MOST_BRANCHES) standIns.set(name, (standIn = {}));
  return standIn;
}

/** For a key that `byPrimitive` lacks. */
function groupOf(key) {
  if (typeof key !== "object" || key === null) return groupOfAny(key);
  if (key.constructor !== Object) return groupOfTyped(key);
  if (keepsSpellings && otherTyped.has(key)) return groupOfAny(key);
  const names = namesOf(key);
  const usual = (byFields.names ??= names);
  const last = names.length - 1;
  if (last < 0 || last !== usual.length - 1) return groupOfAny(key);
  let node = byFields.tree;
  for (let i = 0; i <= last; i++) {
    const name = usual[i];
    if (names[i] !== name) return groupOfAny(key);
    let item = key[name];
    if (typeof item === "object") {
      if (item !== null && (item = standInFor(item)) === undefined) return groupOfAny(key);
    } else if (item === 0 && 1 / item < 0) item = NEGATIVE_ZERO;
    let next = node.get(item);
    if (next === undefined) {
      if (i < last && byFields.branches++ > MOST_BRANCHES) return groupOfAny(key);
      node.set(item, (next = i === last ? groupOfAny(key) : new Map()));
    }
    node = next;
  }
  return node;
}

function groupOfTyped(key) {
  const standIn = standInFor(key);
  let group = byStandIn.get(standIn);
  if (group === undefined) {
    group = groupOfAny(key);
    if (standIn) byStandIn.set(standIn, group);
  }
  return group;
}

/** The group of a key, by BSON's equality: 1, NumberLong(1) and NumberDecimal("1.0") share one. */
function groupOfAny(key) {
  const isSpelt = keepsSpellings && (key === 0 || (typeof key === "object" && key !== null));
  const primitive = isSpelt ? undefined : asPrimitive(key);
  const groups = primitive === undefined ? byIdentity : byPrimitive;
  const name = isSpelt ? store(key) : primitive === undefined ? identityOf(key, 0).toWellFormed() : primitive;
  let group = groups.get(name);
  if (group === undefined) {
    keyTexts.push(isSpelt ? name : typeof primitive === "string" ? toJson(primitive) : store(key));
    groups.set(name, (group = addGroup()));
  }
  return group;
}

entryPoints.takeKeyLines = () => {
  keyTexts.push(""); // So that every line ends.
  const lines = keyTexts.join("\n");
  for (const index of [byPrimitive, byIdentity, byStandIn, standIns, byFields.tree]) index.clear();
  byFields.branches = 0;
  keyTexts = [];
  return lines;
};
