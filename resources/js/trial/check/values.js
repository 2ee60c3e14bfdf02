// Comparing results as rows, comparing shapes, and writing values into a counterexample.

const TOLERANCE = 1e-9;
const LAST_BITS = 64 * Number.EPSILON;
const SHOWN_ITEMS = 8;
const SHOWN_CHARACTERS = 80;

function kindOf(value) {
  if (value === undefined || value === null) return "null";
  if (typeof value !== "object") return typeof value === "string" ? "text" : typeof value;
  if (isArray(value)) return "array";
  if (value instanceof Date) return "date";
  if (isPlain(value)) return "object";
  const isNumber = value instanceof NumberLong || value instanceof NumberDecimal;
  return isNumber ? "number" : value.constructor.name;
}

const asDouble = (number) => (typeof number === "number" ? number : Number(digitsOf(number)));

let emittedNumbers;

function wasEmitted(number) {
  const collect = (value) => {
    if (kindOf(value) === "number") emittedNumbers.add(asDouble(value));
    else if (isPlain(value)) Object.values(value).forEach(collect);
  };
  if (!emittedNumbers) {
    emittedNumbers = new Set();
    for (const { values } of inputGroups.values()) values.forEach(collect);
  }
  return emittedNumbers.has(number);
}

/** Only rounding is forgiven, which neither whole numbers nor two of the emitted ones come from. */
function isSameNumber(left, right, slack) {
  if (left instanceof NumberLong && right instanceof NumberLong) return digitsOf(left) === digitsOf(right);
  const [a, b] = [asDouble(left), asDouble(right)];
  if (a === b || Object.is(a, b)) return true;
  const [gap, size] = [Math.abs(a - b), Math.max(Math.abs(a), Math.abs(b))];
  if (!Number.isFinite(gap)) return false;
  if (gap <= slack) return true;
  if (gap > TOLERANCE * Math.max(1, size) || (Number.isSafeInteger(a) && Number.isSafeInteger(b))) return false;
  // Fractions that cancel leave 0 or nearly so, and an input may well hold both.
  return gap <= LAST_BITS * size || !(a && b && wasEmitted(a) && wasEmitted(b));
}

/** The path to the first place where two results differ, or null. */
function difference(left, right, slack = 0) {
  if (left === right) return null;
  const kind = kindOf(left);
  if (kind !== kindOf(right)) return [];
  if (kind === "number") return isSameNumber(left, right, slack) ? null : [];
  if (kind !== "object" && kind !== "array") return store(left) === store(right) ? null : [];
  const names = namesOf(left);
  for (const name of names) {
    if (!Object.hasOwn(right, name)) return [name];
    const path = difference(left[name], right[name], slack);
    if (path) return [name, ...path];
  }
  const others = namesOf(right);
  return others.length === names.length ? null : [others.find((name) => !Object.hasOwn(left, name))];
}

const partAt = (value, path) => path.reduce((part, name) => part?.[name], value);

function largestNumber(value) {
  if (kindOf(value) === "number") return Math.abs(asDouble(value)) || 0;
  const parts = isPlain(value) ? Object.values(value) : [];
  return parts.reduce((largest, part) => Math.max(largest, largestNumber(part)), 0);
}

const KIND_WORDS = { null: "null", text: "text", array: "an array", object: "an object" };
const kindInWords = (kind) => KIND_WORDS[kind] ?? `${/^[AEIOU]/.test(kind) ? "an" : "a"} ${kind}`;

/**
 * How a result of reduce is unlike all the emitted values, in words, or null. A field may be null
 * on one side, and fields that only some values have, as in a tally, may come and go.
 */
function shapeChange(result, emitted, maker = "reduce", path = "") {
  const kind = kindOf(result);
  const known = path ? emitted.filter((value) => kindOf(value) !== "null") : emitted;
  if (!known.length || (path && kind === "null")) return null;
  const alike = known.filter((value) => kindOf(value) === kind);
  if (!alike.length) {
    const [emits, returns] = [kindInWords(kindOf(known[0])), kindInWords(kind)];
    return `map emits ${emits}${path && ` in ${path}`}, but ${maker} returns ${returns}`;
  }
  if (kind === "array") return result.length ? shapeChange(result[0], alike.flat(), maker, `${path}[]`) : null;
  if (kind !== "object") return null;
  const inside = (name) => (path ? `${path}.${name}` : name);
  for (const name of namesOf(result)) {
    const parts = alike.filter((value) => Object.hasOwn(value, name)).map((value) => value[name]);
    if (!parts.length) return `${maker} returns the field ${inside(name)}, which map does not emit`;
    const change = shapeChange(result[name], parts, maker, inside(name));
    if (change) return change;
  }
  const isDropped = (name) =>
    !Object.hasOwn(result, name) && alike.every((value) => Object.hasOwn(value, name));
  const dropped = namesOf(alike[0]).find(isDropped);
  return dropped === undefined ? null : `map emits the field ${inside(dropped)}, which ${maker} drops`;
}

function listed(items, write) {
  if (items.length <= SHOWN_ITEMS) return items.map((item) => write(item)).join(", ");
  const between = `… ${(items.length - 5).toString().replace(/\B(?=(\d{3})+$)/g, ",")} more …`;
  return [listed(items.slice(0, 3), write), between, listed(items.slice(-2), write)].join(", ");
}

function shown(value, depth = 0) {
  if (typeof value === "string") {
    const isLong = value.length > SHOWN_CHARACTERS;
    return toJson((isLong ? `${value.slice(0, SHOWN_CHARACTERS)}…` : value).toWellFormed());
  }
  if (!isPlain(value)) return tojsononeline(value).slice(0, SHOWN_CHARACTERS).toWellFormed();
  if (depth > 4) return "…";
  if (isArray(value)) return `[${listed(value, (item) => shown(item, depth + 1))}]`;
  const label = (name) => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : shown(name));
  return `{${listed(namesOf(value), (name) => `${label(name)}: ${shown(value[name], depth + 1)}`)}}`;
}
