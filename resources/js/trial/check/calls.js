// Repeatable calls: variables can start afresh, and random numbers and the time are fixed.

const calls = {
  randomState: 0, // Where Math.random is in its sequence. Each call sets it.
  seed: 0, // Chooses the sequence that reduce draws from.
  draws: 0,
  iterations: 0, // Of the job's loops.
  lastIteration: Infinity,
  work: 0, // In about the time that it takes to pass one number to reduce.
  resetWork: 0,
};
const realNow = Date.now;
const ENDLESS = new RangeError("a loop does not end");
const CALL_WORK = 8;
const CHANGE_TEST_WORK = 4000;
const SMALL_VARIABLE = 1000;

const resetters = [];
const changeTests = [];
const variableNames = new Set();
const changedBuiltIns = [];
let builtIns;
let mayHideState = false;

/** Mulberry32: a number from 0 to 1 for each step of a counter. */
function randomFraction(counter) {
  let bits = Math.imul(counter ^ (counter >>> 15), counter | 1);
  bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
  return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
}

const nextRandomState = (counter) => (counter + 0x6d2b79f5) | 0;

function fixRandomAndTime() {
  const random = () => (calls.draws++, randomFraction((calls.randomState = nextRandomState(calls.randomState))));
  const hex = (length) => Array.from({ length }, () => ((random() * 16) | 0).toString(16)).join("");
  fixChanceAndClock({ random, hex, start: realNow() });
}

/** Keeps `holder[name]` supplied with a function that has no properties or closure from before. */
function addFunction(holder, name, source) {
  const maker = (code) => `(function () { return 0, ${code}\n})`;
  const make = evaluateAs(name, host("asExpression", source), lineCount(source), source, maker);
  let made = (holder[name] = make());
  resetters.push(() => (holder[name] = made = make()));
  changeTests.push([name, () => holder[name] !== made || namesOf(made).length > 0]);
  mayHideState ||= !/\}[\s;]*$/.test(source); // Such as a function that another one returns.
}

function addVariable(name, text) {
  const original = load(text, false);
  // Making a large table again for every call is slow, so that waits until it is seen to change.
  let isReset = text.length < SMALL_VARIABLE;
  const remake = () => isReset && (globalThis[name] = load(text, false));
  const isObject = typeof original === "object" || typeof original === "function";
  resetters.push(isObject ? remake : () => (globalThis[name] = original));
  calls.resetWork += isReset ? text.length / 8 : 0;
  const hasChanged = () => {
    if (isIntact(original, globalThis[name])) return false;
    calls.resetWork += isReset ? 0 : text.length / 8;
    return (isReset = true);
  };
  changeTests.push([name, hasChanged]);
}

function isIntact(original, value) {
  if (typeof original === "function") return namesOf(value ?? 0).length === 0;
  if (!isPlain(original) || !isPlain(value)) return !difference(original, value);
  const names = namesOf(original);
  const isKept = (name) => isIntact(original[name], value[name]);
  return names.length === namesOf(value).length && names.every(isKept);
}

entryPoints.prepare = (sourcesText, variablesText, skips) => {
  fixRandomAndTime();
  localServices.set("print", () => false);
  provide(globalThis, {
    $iteration$() {
      if (++calls.iterations > calls.lastIteration) throw ENDLESS;
    },
  });
  entryPoints.define(variablesText);
  for (const { name, raw, source } of variablesIn(variablesText)) {
    variableNames.add(name);
    if (source === undefined) addVariable(name, toJson(raw));
    else if (!attempt(() => compile(name, source)).failed) addFunction(globalThis, name, source);
  }
  entryPoints.compileStages(sourcesText, skips); // For their errors.
  for (const [name, source] of Object.entries(parseJson(sourcesText))) addFunction(stages, name, source);
  const own = Object.getOwnPropertyNames(globalThis).filter((name) => !variableNames.has(name));
  const holders = own.flatMap((name) => [globalThis[name], globalThis[name]?.prototype]);
  builtIns = [...new Set(holders)]
    .filter((holder) => Object(holder) === holder)
    .map((holder) => [holder, Object.getOwnPropertyDescriptors(holder)]);
};

/** The variables and built-ins that calls have changed. `resetState` undoes those from now on. */
function changedNames() {
  calls.work += CHANGE_TEST_WORK;
  const names = changeTests.filter(([, test]) => test()).map(([name]) => name);
  for (const [holder, before] of builtIns) {
    for (const name of Object.getOwnPropertyNames(holder)) {
      const old = Object.hasOwn(before, name) ? before[name] : undefined;
      const isSame = old && Object.is(old.value, Object.getOwnPropertyDescriptor(holder, name).value);
      if (isSame || (holder === globalThis && variableNames.has(name))) continue;
      names.push(name);
      if (!changedBuiltIns.some((each) => each[0] === holder && each[1] === name)) {
        changedBuiltIns.push([holder, name, old]);
      }
    }
  }
  return [...new Set(names)];
}

/** Puts the variables back as they were before the first call. */
function resetState() {
  for (const [holder, name, old] of changedBuiltIns) {
    if (old) Reflect.defineProperty(holder, name, old);
    else Reflect.deleteProperty(holder, name);
  }
  for (let i = 0; i < resetters.length; i++) resetters[i]();
  forgetLastMatch();
  calls.work += CALL_WORK + calls.resetWork;
}

/** Comes before each call of a job's function. */
function beginCall(isFresh, randomState) {
  if (isFresh) resetState();
  calls.randomState = randomState;
  calls.work += CALL_WORK;
}
