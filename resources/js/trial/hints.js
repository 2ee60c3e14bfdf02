// Takes notes on a job as probe.js tries it: null keys, NaN, lost digits and missing results.

const notes = new Map(); // The first of each kind at each line.
const doubts = new Map(); // By key: the first value that arithmetic would turn into NaN.
let current = null; // The group being reduced or finalized.
let longsUsed = false;

function userLine() {
  return placesOf(new Error()).find(({ name }) => name === stage)?.line;
}

function note(kind, detail, line, where = stage, at = ordinal) {
  const name = `${kind} ${where} ${line}`;
  const fields = `${line ?? null},${store(detail)},${at},${current?.text ?? null}`;
  if (!notes.has(name)) notes.set(name, `["${kind}","${where}",${fields}]`);
}

/** The dotted path to the first part of `value` that passes the test; "" is the value itself. */
function pathTo(value, test, depth = 0) {
  if (test(value)) return "";
  if (!isPlain(value) || depth > 8) return undefined;
  for (const name of namesOf(value)) {
    const rest = pathTo(value[name], test, depth + 1);
    if (rest !== undefined) return rest ? `${name}.${rest}` : name;
  }
  return undefined;
}

const isNotANumber = (value) => value !== value;
const KEY_TESTS = {
  undefinedKey: (part) => part === undefined,
  null: (part) => part === null,
  nanKey: isNotANumber,
};

observers.emit = (key, value, identity) => {
  for (const kind in KEY_TESTS) {
    const path = pathTo(key, KEY_TESTS[kind]);
    if (path !== undefined) note(kind, path, userLine());
  }
  const nan = pathTo(value, isNotANumber);
  if (nan !== undefined) note("nan", nan, userLine());
  if (doubts.has(identity)) return;
  const path = pathTo(value, (part) => part === undefined);
  if (path !== undefined) doubts.set(identity, { path, line: userLine(), ordinal });
};

observers.result = (group, result) => {
  if (result === undefined) note("nothing", "");
  const nan = pathTo(result, isNotANumber);
  const doubt = doubts.get(group.identity);
  if (nan !== undefined && doubt) {
    const what = doubt.path ? `an undefined \`${doubt.path}\`` : "undefined";
    note("spoiled", what, doubt.line, "map", doubt.ordinal);
  } else if (nan !== undefined) note("nan", nan);
  const isHuge = (part) => Number.isInteger(part) && !Number.isSafeInteger(part);
  if (longsUsed && pathTo(result, isHuge) !== undefined) note("overflowed", "");
};

// Arithmetic asks for valueOf. So do emit, to compare keys, and toString, which lose nothing; code
// that knows of safe integers is taken to look after them.
const longValue = NumberLong.prototype.valueOf;
const longText = NumberLong.prototype.toString;
let isCareful;
provide(NumberLong.prototype, {
  valueOf() {
    const number = longValue.call(this);
    if (observers.isPaused) return number;
    isCareful ??= /isSafeInteger|SAFE_INTEGER/.test(tried.map);
    if (BigInt(number) === BigInt(digitsOf(this))) longsUsed = true;
    else if (!isCareful) note("rounded", digitsOf(this), userLine());
    return number;
  },
  toString() {
    return unobserved(longText, this);
  },
});
provide(NumberDecimal.prototype, {
  valueOf() {
    if (!observers.isPaused) note("decimal", digitsOf(this), userLine());
    return this;
  },
});

/** Tries every key, or as many as there is time for, and then throws the first failure. */
entryPoints.callForAll = (name, skipsSingle, milliseconds) => {
  const end = Date.now() + milliseconds;
  const failures = [];
  // The doubtful keys come first, in case time runs out.
  for (const identity of new Set([...doubts.keys(), ...gathered.keys()])) {
    [current, longsUsed] = [gathered.get(identity), false];
    try {
      if (name === "reduce" || "result" in current) callFor(current, name, skipsSingle);
    } catch (error) {
      failures.push(error);
    }
    if (Date.now() > end) break;
  }
  if (failures.length) throw failures[0];
};

entryPoints.takeNotes = () => {
  const text = `[${[...notes.values()].join()}]`;
  notes.clear();
  return text;
};
