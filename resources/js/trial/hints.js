// Observes a trial for the hints: lost digits and missing results.

const notes = new Map(); // The first of each kind at each line.
let currentGroup = null; // The group being reduced or finalized.
let longsUsed = false;

const userLine = () => lineIn(stage, new Error());

function note(kind, detail, line, name = `${kind} ${stage} ${line}`) {
  const fields = `${line ?? null},${store(detail)},${currentCall.position},${currentGroup?.keyText ?? null}`;
  if (!notes.has(name)) notes.set(name, `["${kind}","${stage}",${fields}]`);
}

function hasHugeInteger(value, depth = 0) {
  if (!isPlain(value)) return Number.isInteger(value) && !Number.isSafeInteger(value);
  return depth <= 8 && namesOf(value).some((name) => hasHugeInteger(value[name], depth + 1));
}

observers.result.push((group, result) => {
  if (result === undefined) note("nothing", "");
  if (longsUsed && hasHugeInteger(result)) note("overflowed", "");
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
  for (const group of inputGroups.values()) {
    [currentGroup, longsUsed] = [group, false];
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
