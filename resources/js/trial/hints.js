// Observes a trial for the hints: null keys, NaN, lost digits and missing results.

const notes = new Map(); // The first of each kind at each line.
const undefinedValues = new Map(); // By key: the first value that arithmetic would turn into NaN.
let currentGroup = null; // The group being reduced or finalized.
let longsUsed = false;

const userLine = () => lineIn(stage, new Error());

function note(kind, detail, line, where = stage, at = currentCall.position) {
  const name = `${kind} ${where} ${line}`;
  const fields = `${line ?? null},${store(detail)},${at},${currentGroup?.keyText ?? null}`;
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

observers.emit.push((key, value, identity) => {
  for (const kind in KEY_TESTS) {
    const path = pathTo(key, KEY_TESTS[kind]);
    if (path !== undefined) note(kind, path, userLine());
  }
  const nan = pathTo(value, isNotANumber);
  if (nan !== undefined) note("nan", nan, userLine());
  if (undefinedValues.has(identity)) return;
  const path = pathTo(value, (part) => part === undefined);
  if (path !== undefined) undefinedValues.set(identity, { path, line: userLine(), position: currentCall.position });
});

observers.result.push((group, result) => {
  if (result === undefined) note("nothing", "");
  const nan = pathTo(result, isNotANumber);
  const cause = undefinedValues.get(group.identity);
  if (nan !== undefined && cause) {
    const what = cause.path ? `an undefined \`${cause.path}\`` : "undefined";
    note("undefinedValue", what, cause.line, "map", cause.position);
  } else if (nan !== undefined) note("nan", nan);
  const isHuge = (part) => Number.isInteger(part) && !Number.isSafeInteger(part);
  if (longsUsed && pathTo(result, isHuge) !== undefined) note("overflowed", "");
});

// Arithmetic asks for valueOf. Code that knows of safe integers is taken to look after them.
const longValue = NumberLong.prototype.valueOf;
let isCareful;
provide(NumberLong.prototype, {
  valueOf() {
    const number = longValue.call(this);
    isCareful ??= /isSafeInteger|SAFE_INTEGER/.test(stages.map);
    if (BigInt(number) === BigInt(digitsOf(this))) longsUsed = true;
    else if (!isCareful) note("rounded", digitsOf(this), userLine());
    return number;
  },
});
provide(NumberDecimal.prototype, {
  valueOf() {
    note("decimal", digitsOf(this), userLine());
    return this;
  },
});

/** Tries every key, or as many as there is time for, and then throws the first failure. */
entryPoints.advanceAll = (name, milliseconds) => {
  const end = Date.now() + milliseconds;
  let failure;
  // The keys with undefined values come first, in case time runs out.
  for (const identity of new Set([...undefinedValues.keys(), ...inputGroups.keys()])) {
    [currentGroup, longsUsed] = [inputGroups.get(identity), false];
    const outcome = (name === "reduce" || "result" in currentGroup) && attempt(() => advance(name, currentGroup));
    if (outcome.failed) failure ??= outcome;
    if (Date.now() > end) break;
  }
  if (failure) throw failure.error;
};

entryPoints.takeNotes = () => {
  const text = `[${[...notes.values()].join()}]`;
  notes.clear();
  return text;
};
