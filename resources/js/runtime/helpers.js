// The helpers that MongoDB adds to JavaScript, and that jobs rely on.

function sum(values) {
  const count = values.length;
  if (count === 0) return null;
  let total = values[0];
  for (let i = 1; i < count; i++) total += values[i];
  return total;
}

function avg(values) {
  return values.length ? sum(values) / values.length : null;
}

function extreme(values, beats) {
  return values.length ? values.reduce((best, value) => (beats(value, best) ? value : best)) : null;
}

provide(Array, {
  sum,
  avg,
  max: (values) => extreme(values, (value, best) => value > best),
  min: (values) => extreme(values, (value, best) => value < best),
  stdDev(values) {
    const mean = avg(values);
    return Math.sqrt(avg(values.map((value) => (value - mean) ** 2)) ?? NaN);
  },
  contains: (values, wanted) => values.some((value) => value == wanted),
  unique(values) {
    // The shell compares with ==. Among strings alone, or numbers alone, a Set does the same.
    const isUniform = ["string", "number"].some((type) =>
      values.every((value) => typeof value === type && value === value),
    );
    if (isUniform) return [...new Set(values)];
    const kept = [];
    for (const value of values) if (!kept.some((other) => other == value)) kept.push(value);
    return kept;
  },
  shuffle(values) {
    for (let i = values.length - 1; i > 0; i--) {
      const j = Math.floor(Math.random() * (i + 1));
      [values[i], values[j]] = [values[j], values[i]];
    }
    return values;
  },
  tojson: tojsonObject,
});

function isPlain(value) {
  const isObject = typeof value === "object" && value !== null;
  return isObject && !value[STORED] && !(value instanceof Date) && !(value instanceof RegExp);
}

function extend(target, source, deep) {
  for (const name in source) {
    const value = source[name];
    const isCopied = deep && isPlain(value) && !(value instanceof DBRef);
    target[name] = isCopied ? extend(isArray(value) ? [] : {}, value, true) : value;
  }
  return target;
}

function deepMerge(...sources) {
  const merged = {};
  for (const [name, value] of sources.flatMap(Object.entries)) {
    const old = merged[name];
    if (isArray(old) && isArray(value)) merged[name] = old.concat(value);
    else merged[name] = isPlain(old) && isPlain(value) ? deepMerge(old, value) : value;
  }
  return merged;
}

provide(Object, {
  extend,
  deepMerge,
  merge: (first, second, deep) => extend(extend({}, first, deep), second, deep),
  keySet: namesOf,
  bsonsize(value) {
    if (value === null) return 0;
    if (!isPlain(value)) throw new TypeError("Object.bsonsize takes an object");
    return host("bsonSize", storeAsRead(isArray(value) ? { ...value } : value));
  },
});

// MongoDB adds these by assignment, so `for…in` over a text or a number lists them.
Object.assign(String.prototype, {
  ltrim: String.prototype.trimStart,
  rtrim: String.prototype.trimEnd,
  pad(length, right, filler = " ") {
    return right ? this.padEnd(length, filler) : this.padStart(length, filler);
  },
});

Object.assign(Number.prototype, {
  toPercentStr() { return `${(this * 100).toFixed(2)}%`; },
  zeroPad(width) { return String(this).padStart(width, "0"); },
});

function sortDoc(value) {
  if (!isPlain(value)) return value;
  if (isArray(value)) return value.map(sortDoc);
  return Object.fromEntries(namesOf(value).sort().map((name) => [name, sortDoc(value[name])]));
}

function doassert(message) {
  throw new Error(typeof message === "function" ? message() : message);
}

/** An assertion's message may be a text, a function that gives one, or any value. */
function withMessage(text, message) {
  const given = typeof message === "function" ? message() : message;
  return given ? `${text}: ${typeof given === "string" ? given : tojson(given)}` : text;
}

const failAssertion = (text, message) => doassert(withMessage(text, message));

function assert(condition, message) {
  if (!condition) failAssertion("assert failed", message);
}

/** Each takes the arguments of its test, and then a message. */
function provideAssertions(tests) {
  for (const [name, holds] of Object.entries(tests)) {
    assert[name] = (...given) => {
      const values = given.slice(0, holds.length);
      if (holds(...values)) return;
      failAssertion(`assert.${name}(${values.map((value) => tojson(value)).join(", ")}) failed`, given[holds.length]);
    };
  }
}

const isSame = (a, b) => a == b || tojson(a) === tojson(b);
provideAssertions({
  eq: isSame,
  neq: (a, b) => !isSame(a, b),
  lt: (a, b) => a < b,
  lte: (a, b) => a <= b,
  gt: (a, b) => a > b,
  gte: (a, b) => a >= b,
});

const bsonWoCompare = (a, b) => host("compare", store(a), store(b));
const sleep = (milliseconds) => void host("sleep", Math.max(milliseconds | 0, 0));

provide(globalThis, {
  assert, doassert, sortDoc, bsonWoCompare, sleep,
  bsonUnorderedFieldsCompare: (a, b) => bsonWoCompare(sortDoc(a), sortDoc(b)),
  bsonBinaryEqual: (a, b) => store(a) === store(b),
  bsonObjToArray: Object.values,
  isNumber: (value) => typeof value === "number",
  isString: (value) => typeof value === "string",
  isObject: (value) => typeof value === "object",
  hex_md5: (text) => host("md5", String(text).toWellFormed()),
  version: () => "8.0.0",
  gc() {},
});
