// Values to and from the stored text form, which core/values/stored.py describes.

// A whole number is saved as a double in a job, and as an int32 in a script, as mongosh does.
let wholesAreIntegers = false;

// A stored object remembers two things that a JavaScript object cannot: the fields whose whole
// numbers have the other type, and the order of names such as "10" and "2".
const otherTyped = new WeakMap();
const inStoredOrder = new WeakSet();

// An array remembers the numbers themselves, since they move. A job saves them all as doubles, as
// MongoDB does, and needs their types only for Object.bsonsize.
const otherTypedItems = new WeakMap();
let remembersArrays = false;
let savesItemTypes = false;

const rememberArrays = () => void (remembersArrays = true);

const MAX_DEPTH = 100;
const NEEDS_ESCAPE = /^(\$|\d+$)/;

/** With `typed`, objects remember their numbers' types. The text must have come through `typed`. */
function load(text, typed) {
  const value = parseJson(text);
  return typed || text.includes('"$') ? revive(value, typed) : value;
}

function revive(value, typed) {
  if (typeof value !== "object" || value === null) return value;
  if (isArray(value)) {
    if (typed && remembersArrays) {
      const others = value.filter(hasOtherType);
      if (others.length) otherTypedItems.set(value, new Set(others.map((item) => item.$double ?? item)));
    }
    for (let i = 0; i < value.length; i++) {
      const item = value[i];
      if (typeof item === "object") value[i] = revive(item, typed);
    }
    return value;
  }
  if (value.$date !== undefined) return date(value.$date);
  if (value.$oid !== undefined) return objectId(value.$oid);
  let others, isEscaped;
  const names = namesOf(value); // Twice as quick as `for…in`.
  for (let i = 0; i < names.length; i++) {
    const name = names[i];
    const item = value[name];
    if (name[0] === "$") {
      if (name in TAGS) return TAGS[name](item);
      isEscaped = true;
    }
    if (typeof item === "string") continue;
    if (typed && hasOtherType(item)) (others ??= []).push(name);
    if (typeof item === "object") value[name] = revive(item, typed);
  }
  if (isEscaped) {
    const unescaped = (name) => (name[0] === "$" ? name.slice(1) : name);
    value = objectOf(names.map((name) => [unescaped(name), value[name]]));
    others = others?.map(unescaped);
    markReference(value);
  }
  if (others) otherTyped.set(value, others);
  return value;
}

/** Whether an item of typed text is a whole number that would be saved as the other type. */
function hasOtherType(item) {
  return wholesAreIntegers ? typeof item?.$double === "number" : typeof item === "number" && item === (item | 0);
}

function isInt32(value) {
  return typeof value === "number" && Object.is(value, value | 0);
}

/** Makes a script's numbers keep the types that they were read with, and the others int32 if whole. */
function useScriptNumbers() {
  wholesAreIntegers = remembersArrays = savesItemTypes = true;
}

/** A value's stored text, with the types that its arrays had in the collection. */
function storeAsRead(value) {
  const before = savesItemTypes;
  savesItemTypes = true;
  try {
    return store(value);
  } finally {
    savesItemTypes = before;
  }
}

/** An object that lists its names in this order, even those that JavaScript would move. */
function objectOf(entries) {
  const object = Object.fromEntries(entries);
  const names = entries.map(([name]) => name);
  if (namesOf(object).every((name, i) => name === names[i])) return object;
  const ownKeys = (target) => [
    ...new Set([...names.filter((name) => Object.hasOwn(target, name)), ...Reflect.ownKeys(target)]),
  ];
  const ordered = new Proxy(object, { ownKeys });
  inStoredOrder.add(ordered);
  return ordered;
}

function date(milliseconds) {
  if (typeof milliseconds === "number" && milliseconds <= 864e13 && milliseconds >= -864e13) {
    return new NativeDate(milliseconds);
  }
  return Object.assign(new Date(NaN), { [STORED]: toJson({ $date: milliseconds }) });
}

/** A pattern that JavaScript cannot compile fails when it is used, and still passes through. */
function regex(parts) {
  const [pattern, options] = parts;
  let compiled;
  try {
    compiled = new RegExp(pattern, options.replace("l", ""));
  } catch (error) {
    compiled = new RegExp("");
    provide(compiled, { source: pattern, exec() { throw error; } });
  }
  return Object.assign(compiled, { [STORED]: toJson({ $regex: parts }) });
}

function code(parts) {
  const [source] = parts;
  let compiled;
  const callable = function (...parameters) {
    compiled ??= compile("a stored function", source);
    return compiled.apply(this, parameters);
  };
  provide(callable, { toString: () => source });
  return Object.assign(callable, { [STORED]: toJson({ $code: parts }) });
}

const TAGS = {
  __proto__: null,
  $oid: objectId,
  $long: long,
  $double: Number,
  $decimal: decimal,
  $binary: (parts) => BinData(...parts),
  $timestamp: (parts) => Timestamp(...parts),
  $regex: regex,
  $code: code,
  $minKey: MinKey,
  $maxKey: MaxKey,
  $missing: () => undefined,
};

/**
 * A value's stored text. BSON has no `undefined` and no half of a surrogate pair; `verbatim` keeps
 * both, for text that only another JavaScript context will read. That text is `typed` already.
 */
function store(value, verbatim = false, depth = 0) {
  if (typeof value === "object") return value === null ? "null" : (value[STORED] ?? storeObject(value, verbatim, depth));
  switch (typeof value) {
    case "string":
      return jsonString(verbatim ? value : value.toWellFormed());
    case "number":
      if (verbatim && value === (value | 0)) return `{"$double":${storeDouble(value)}}`;
      return wholesAreIntegers && isInt32(value) ? "" + value : storeDouble(value);
    case "boolean":
      return "" + value;
    case "undefined":
      return verbatim ? '{"$missing":1}' : "null";
    case "function":
      return value[STORED] ?? `{"$code":[${store(String(value))}]}`;
    default:
      throw new TypeError(`BSON has no type for a ${typeof value}`);
  }
}

function storeDouble(value) {
  if (value === (value | 0) && value) return value + ".0";
  if (value % 1 === 0 && value < 1e21 && value > -1e21) {
    return value === 0 && 1 / value < 0 ? "-0.0" : value + ".0";
  }
  return value - value === 0 ? "" + value : `{"$double":"${value}"}`;
}

const storeOtherType = (whole) => (wholesAreIntegers ? storeDouble(whole) : "" + whole);

function storeObject(value, verbatim, depth) {
  if (depth >= MAX_DEPTH) throw tooDeep();
  if (isArray(value)) {
    const others = savesItemTypes ? otherTypedItems.get(value) : undefined;
    const items = [];
    for (let i = 0; i < value.length; i++) {
      const item = value[i];
      if (typeof item === "string" && !verbatim) items.push(jsonString(item.toWellFormed()));
      else items.push(others?.has(item) ? storeOtherType(item) : store(item, verbatim, depth + 1));
    }
    return `[${items.join()}]`;
  }
  if (value.constructor !== Object) {
    if (value instanceof NativeDate) return '{"$date":' + (value.getTime() || 0) + "}";
    if (value instanceof RegExp) {
      return toJson({ $regex: [value.source.toWellFormed(), value.flags.replace(/[^imsu]/g, "")] });
    }
    refuseCollections(value);
  }
  const others = otherTyped.get(value);
  const names = namesOf(value);
  let text = "{";
  for (let i = 0, count = names.length; i < count; i++) {
    const name = names[i];
    const item = value[name];
    const label = labels.get(name) ?? labelOf(name);
    if (i) text += ",";
    text += label;
    if (typeof item === "number" && item === (item | 0)) {
      if (others?.includes(name)) text += storeOtherType(item);
      else text += item && !verbatim && !wholesAreIntegers ? item + ".0" : store(item, verbatim);
    } else if (typeof item === "object" && item !== null) text += item[STORED] ?? storeObject(item, verbatim, depth + 1);
    else text += store(item, verbatim);
  }
  return text + "}";
}

const labels = new Map();

function labelOf(name) {
  if (name.includes("\0")) throw new Error("a field name cannot hold a NUL character");
  const label = `${store(NEEDS_ESCAPE.test(name) ? "$" + name : name)}:`;
  if (labels.size < 1000) labels.set(name, label);
  return label;
}

/** These have no fields, so each would silently turn into {}. */
function refuseCollections(value) {
  if (value instanceof Set || value instanceof Map || value instanceof Promise) {
    const cure = value instanceof Promise ? "" : "; turn it into an array with Array.from(…)";
    throw new TypeError(`BSON has no type for a ${value.constructor.name}${cure}`);
  }
}

function tooDeep() {
  return new RangeError(`a value contains itself, or is nested over ${MAX_DEPTH} levels deep`);
}
