// Calling a job's functions repeatably: variables can start afresh, and chance and time stand still.

const calls = {
  chance: 0, // Where Math.random is in its sequence. Each call sets it.
  luck: 0, // Chooses the sequence that reduce draws from.
  draws: 0,
  turns: 0, // Of the job's loops.
  lastTurn: Infinity,
  work: 0, // In about the time that it takes to pass one number to reduce.
  renewalWork: 0,
};
const realNow = Date.now;
const ENDLESS = new RangeError("a loop does not end");
const CALL_WORK = 8;
const TRACING_WORK = 4000;
const SMALL_VARIABLE = 1000;

const stages = {};
const renewers = [];
const traceTests = [];
const variableNames = new Set();
const changedBuiltIns = [];
let builtIns;
let mayHideState = false;

/** Mulberry32: a number from 0 to 1 for each step of a counter. */
function scrambled(counter) {
  let bits = Math.imul(counter ^ (counter >>> 15), counter | 1);
  bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
  return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
}

const stepped = (counter) => (counter + 0x6d2b79f5) | 0;

function pinChanceAndTime() {
  const random = () => (calls.draws++, scrambled((calls.chance = stepped(calls.chance))));
  const hex = (length) => Array.from({ length }, () => ((random() * 16) | 0).toString(16)).join("");
  const [RealDate, now, realHost] = [Date, realNow(), host];
  function StillDate(...parts) {
    if (!new.target) return String(new RealDate(now));
    return Reflect.construct(RealDate, parts.length ? parts : [now], new.target);
  }
  StillDate.prototype = RealDate.prototype;
  provide(StillDate, { name: "Date", now: () => now, parse: RealDate.parse, UTC: RealDate.UTC });
  provide(RealDate.prototype, { constructor: StillDate });
  provide(globalThis, { Date: StillDate });
  provide(Math, { random });
  const seconds = Math.floor(now / 1000).toString(16);
  const drawn = { newObjectId: () => seconds + hex(16), newUuid: () => hex(32) };
  host = (service, ...parameters) => drawn[service]?.() ?? realHost(service, ...parameters);
}

/** Keeps `holder[name]` supplied with a function that has no properties or closure from before. */
function addFunction(holder, name, source) {
  const code = `(function () { return ${host("asExpression", source)}\n})`;
  const make = evaluateAs(name, code, lineCount(source));
  let made = (holder[name] = make());
  renewers.push(() => (holder[name] = made = make()));
  traceTests.push([name, () => holder[name] !== made || namesOf(made).length > 0]);
  mayHideState ||= !/\}[\s;]*$/.test(source); // Such as a function that another one returns.
}

function addVariable(name, text) {
  const original = load(text, false);
  // Making a large table again for every call is slow, so that waits until it is seen to change.
  let isRenewed = text.length < SMALL_VARIABLE;
  const remake = () => isRenewed && (globalThis[name] = load(text, false));
  const isObject = typeof original === "object" || typeof original === "function";
  renewers.push(isObject ? remake : () => (globalThis[name] = original));
  calls.renewalWork += isRenewed ? text.length / 8 : 0;
  const hasChanged = () => {
    if (isIntact(original, globalThis[name])) return false;
    calls.renewalWork += isRenewed ? 0 : text.length / 8;
    return (isRenewed = true);
  };
  traceTests.push([name, hasChanged]);
}

function isIntact(original, value) {
  if (typeof original === "function") return namesOf(value ?? 0).length === 0;
  if (!isPlain(original) || !isPlain(value)) return !difference(original, value);
  const names = namesOf(original);
  const isKept = (name) => isIntact(original[name], value[name]);
  return names.length === namesOf(value).length && names.every(isKept);
}

function prepareCalls(sources, variablesText, emitter) {
  pinChanceAndTime();
  provide(globalThis, {
    emit: emitter,
    $turn$() {
      if (++calls.turns > calls.lastTurn) throw ENDLESS;
    },
  });
  entryPoints.define(variablesText);
  for (const [stored, value] of Object.entries(parseJson(variablesText))) {
    const name = stored.replace(/^\$/, "");
    const [source, scope] = value?.$code ?? [];
    variableNames.add(name);
    if (source === undefined || scope) addVariable(name, toJson(value));
    else if (!attempt(() => compile(name, source)).failed) addFunction(globalThis, name, source);
  }
  for (const [name, source] of Object.entries(sources)) {
    stage = name;
    compile(name, source); // For its errors.
    addFunction(stages, name, source);
  }
  const own = Object.getOwnPropertyNames(globalThis).filter((name) => !variableNames.has(name));
  const holders = own.flatMap((name) => [globalThis[name], globalThis[name]?.prototype]);
  builtIns = [...new Set(holders)]
    .filter((holder) => Object(holder) === holder)
    .map((holder) => [holder, Object.getOwnPropertyDescriptors(holder)]);
}

function attempt(action) {
  try {
    return { value: action() };
  } catch (error) {
    return { failed: true, error, stage };
  }
}

/** The names under which calls have left something. `renew` undoes those from now on. */
function findTraces() {
  calls.work += TRACING_WORK;
  const names = traceTests.filter(([, test]) => test()).map(([name]) => name);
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
function renew() {
  for (const [holder, name, old] of changedBuiltIns) {
    if (old) Reflect.defineProperty(holder, name, old);
    else Reflect.deleteProperty(holder, name);
  }
  for (let i = 0; i < renewers.length; i++) renewers[i]();
  lastMatch = null;
  calls.work += CALL_WORK + calls.renewalWork;
}

function callStage(name, isFresh, chance, self, parameters) {
  if (isFresh) renew();
  stage = name;
  calls.chance = chance;
  calls.work += CALL_WORK;
  givenKey = parameters[0];
  given = self ?? parameters[1];
  return Reflect.apply(stages[name], self, parameters);
}
