// Finding the group of an emitted key.

const MOST_BRANCHES = 2 ** 16;
const MOST_TREES = 64;

let keyTexts = [];
const byPrimitive = new Map();
const byInteger = new Map();
const byTime = new Map();
const byStoredText = new Map(); // Several may share a group, as NumberInt(1) and NumberLong(1) do.
const byIdentity = new Map();

// QuickJS's Map puts small integers in a handful of buckets: one of 2,000 takes twenty times as long
// to find as a text. So they are multiplied into tiny numbers, which spread well.
const INTEGER_SCALE = Math.PI * 1e-200;
const ABOVE_SCALED = 1e-180;
const FEW_INTEGERS = 24; // So many are still quickest to find as they are.

/** Code for what stands for the number `k`, unless it is zero, in a tree. */
const spreadCode = (k) => `${k} === (${k} | 0) ? ${k} * ${INTEGER_SCALE} : ${k} < ${ABOVE_SCALED} && ${k} > -${ABOVE_SCALED} ? UNKNOWN : ${k}`;

// Quicker ways to some of the last. Compound keys tend to have the same few fields, and a tree
// with a level for each beats making an identity.
const keyTrees = [];
let branchCount = 0;
const findersByLastName = new Map();
const internedParts = new Map();
const [NEGATIVE_ZERO, UNKNOWN] = [{}, {}];

const foundKey = { group: undefined }; // What emit is given if the key's group is known already.

function newKeyTree() {
  keyTrees.push(new Map());
  return keyTrees.at(-1);
}

// Of equal keys, such as 1 and NumberLong(1), the first stands. Where documents come out of order
// that is not known, so each spelling gets a group, and Python sees whether any two are equal.
let keepsSpellings = false;

entryPoints.keepSpellings = () => void (keepsSpellings = true);

/** What stands for an object or a zero in a tree: one thing for all dates, or BSON values, that are alike. */
function keyPart(value) {
  if (!value) return value === 0 && 1 / value < 0 ? NEGATIVE_ZERO : value;
  const name = value[STORED] ?? (value instanceof NativeDate ? value.getTime() : undefined);
  const interned = internedParts.get(name);
  if (interned !== undefined) return interned;
  return name === undefined || internedParts.size > MOST_BRANCHES ? UNKNOWN : internedParts.set(name, {}).get(name);
}

function addToTree(tree, parts, group) {
  if (parts.includes(UNKNOWN)) return group;
  const last = parts.length - 1;
  for (let i = 0; i < last; i++) {
    if (!tree.has(parts[i])) {
      if (branchCount++ > MOST_BRANCHES) return group;
      tree.set(parts[i], new Map());
    }
    tree = tree.get(parts[i]);
  }
  tree.set(parts[last], group);
  return group;
}

function addKey(groups, name, text) {
  const group = addGroup();
  keyTexts.push(text);
  groups.set(name, group);
  return group;
}

/** For a key that `byPrimitive` lacks. */
function groupOf(key) {
  if (key === foundKey) return foundKey.group;
  if (typeof key === "number" && key && key === (key | 0)) return byInteger.get(key * INTEGER_SCALE) ?? groupOfAny(key);
  if (typeof key === "string" && key.isWellFormed()) return addKey(byPrimitive, key, jsonString(key));
  if (typeof key !== "object" || key === null) return groupOfAny(key);
  if (key.constructor !== Object) {
    const text = key[STORED];
    if (text === undefined) {
      const time = key instanceof NativeDate ? key.getTime() || 0 : undefined;
      return time === undefined ? groupOfAny(key) : (byTime.get(time) ?? addKey(byTime, time, `{"$date":${time}}`));
    }
    const group = byStoredText.get(text);
    if (group !== undefined) return group;
    return key instanceof ObjectId ? addKey(byStoredText, text, text) : byStoredText.set(text, groupOfAny(key)).get(text);
  }
  const names = namesOf(key);
  const find = findersByLastName.get(names[names.length - 1]) ?? finderFor(names);
  return (keepsSpellings && otherTyped.has(key) ? undefined : find?.(key, names)) ?? groupOfAny(key);
}

/** A function that gives the group of a key, if it has these names. */
function finderFor(names) {
  if (!names.length || names.length > MOST_FIELDS || findersByLastName.size >= MOST_TREES) return undefined;
  const leaves = names.map((_, i) => `k${i}`);
  const code = `(key, names) => {
    if (!(${areItems("names", names)})) return;
    var ${names.map((name, i) => `k${i} = key${memberCode(name)}`)};
    return ${lookupCode(leaves, "key")};
  }`;
  const find = generated(code, { tree: newKeyTree(), UNKNOWN, keyPart, addToTree, groupOfAny });
  findersByLastName.set(names.at(-1), find);
  return find;
}

/** Code that finds the group of a key in `tree`, by the variables that hold its leaves. */
function lookupCode(leaves, key) {
  const partOf = (k) => `typeof ${k} === "object" || ${k} === 0 ? keyPart(${k}) : typeof ${k} === "number" ? (${spreadCode(k)}) : ${k}`;
  const parts = leaves.map(partOf);
  return `tree${parts.map((part) => `?.get(${part})`).join("")} ?? addToTree(tree, [${parts}], groupOfAny(${key}))`;
}

/** The group of a key, by BSON's equality: 1, NumberLong(1) and NumberDecimal("1.0") share one. */
function groupOfAny(key) {
  const isSpelt = keepsSpellings && (key === 0 || (typeof key === "object" && key !== null));
  const primitive = isSpelt ? undefined : asPrimitive(key);
  let groups = byPrimitive;
  let name = primitive;
  if (primitive === undefined) (groups = byIdentity), (name = isSpelt ? store(key) : identityOf(key, 0).toWellFormed());
  else if (typeof name === "number" && name && name === (name | 0)) (groups = byInteger), (name *= INTEGER_SCALE);
  let group = groups.get(name);
  if (group === undefined) {
    group = addKey(groups, name, isSpelt ? name : typeof primitive === "string" ? jsonString(primitive) : store(key));
    if (groups === byInteger && groups.size <= FEW_INTEGERS) byPrimitive.set(primitive, group);
  }
  return group;
}

entryPoints.takeKeyLines = () => {
  keyTexts.push(""); // So that every line ends.
  const lines = keyTexts.join("\n");
  for (const index of [byPrimitive, byInteger, byTime, byStoredText, byIdentity, internedParts, ...keyTrees]) index.clear();
  branchCount = 0;
  keyTexts = [];
  return lines;
};
