// How trails pass through the built-in functions, whose code cannot be rewritten.
//
// A call has its `site`, its `callee`, `self`, and `pairs`: each argument, then its trail. A model
// makes the call, returns its result, and leaves that result's trail in `origins.result`.

const origins = { literal: LITERAL, result: undefined, pending: undefined };
const models = new Map();

function argumentsOf(pairs) {
  const values = [];
  for (let at = 0; at < pairs.length; at += 2) values.push(pairs[at]);
  return values;
}

function pairsOf(list) {
  const pairs = [];
  for (const value of list) pairs.push(value, isOrdinary(value) ? 0 : trailIn(list, pairs.length / 2, value));
  return pairs;
}

const callPlainly = ({ callee, self, pairs }) => applyAll(callee, self, argumentsOf(pairs));

/** The trails of these arguments. The first of them is this operand of the site. */
function trailsOfPairs(site, pairs, first) {
  return argumentsOf(pairs).map((value, at) => trailAt(site, value, pairs[2 * at + 1], first + at));
}

function withResult(value, trail) {
  origins.result = trail;
  return value;
}

/** Calls the user's function, or a built-in one. */
function invoke(site, callee, self, selfTrail, pairs) {
  const model = models.get(callee);
  if (model) return model({ site, callee, self, selfTrail, pairs });
  origins.pending = pairs;
  origins.result = undefined;
  const value = applyAll(callee, self, argumentsOf(pairs));
  const wasTracked = origins.pending === undefined;
  origins.pending = undefined;
  origins.result = needsTrail(value) ? trailAt(site, value, wasTracked && origins.result) : 0;
  return value;
}

function addModel(owner, names, model) {
  for (const name of names.split(" ")) if (typeof owner[name] === "function") models.set(owner[name], model);
}

// Functions that compute a number, a text or a date.

/** The trails of a call's receiver and arguments. An array stands for its items. */
function inputsOf({ site, self, selfTrail, pairs }) {
  const isMethod = self !== undefined && self !== Math && typeof self !== "function";
  const given = [...(isMethod ? [trailAt(site, self, selfTrail, 0)] : []), ...trailsOfPairs(site, pairs, 1)];
  return given.flatMap((trail, at) => {
    const asOperand = isMethod ? at : at + 1;
    if (!isArray(trail.value)) return [{ ...trail, asOperand }];
    return Array.from(trail.value, (item, name) => {
      return { ...trailAt(site, item, trailIn(trail.value, name, item), asOperand), asOperand: -1 };
    });
  });
}

function computedTrail(call, value, isBuilt) {
  if (typeof value === "string") {
    const inputs = inputsOf(call);
    const spoiled = textTrail(call.site, value, inputs);
    if (spoiled && (spoiled.flaw === "glued" || hasOddWord(value))) return spoiled;
    return { ...builtTrail(call.site, value, inputs), isBuilt: isBuilt || inputs[0]?.isBuilt };
  }
  if (isInvalidDate(value) && !dateTrails.has(value)) dateTrails.set(value, numberTrail(call.site, value, inputsOf(call)));
  if (typeof value === "number" && value - value !== 0) return numberTrail(call.site, value, inputsOf(call));
  return needsTrail(value) ? newTrail(call.site, value) : 0;
}

const computing = (isBuilt) => (call) => {
  const value = callPlainly(call);
  return withResult(value, computedTrail(call, value, isBuilt));
};

for (const owner of [Math, Date, Number.prototype, String.prototype, NativeDate.prototype]) {
  const names = Object.getOwnPropertyNames(owner).filter((name) => name !== "constructor");
  addModel(owner, names.join(" "), computing(owner === NativeDate.prototype));
}
addModel(globalThis, "Number parseInt parseFloat", computing(false));
addModel(Array, "max min stdDev", computing(false));
addModel(globalThis, "String", computing(true));
addModel(Number.prototype, "toString zeroPad", computing(true));
addModel(String.prototype, "concat pad padStart padEnd", computing(true));
addModel(Array.prototype, "join toString", computing(true));

// Its "[object Array]" names a type, as `typeof` does.
addModel(Object.prototype, "toString", (call) => {
  const value = callPlainly(call);
  return withResult(value, trailAt(call.site, value, LITERAL));
});

/** Adds as `Array.sum` does, to see which item spoils the total. */
function sumTrail(site, list) {
  const itemTrail = (at) => ({ ...trailAt(site, list[at], trailIn(list, at, list[at]), 1), asOperand: -1 });
  let [total, trail] = [list[0], itemTrail(0)];
  for (let at = 1; at < list.length; at++) {
    const before = total;
    total += list[at];
    if (typeof total === "number" && total - total === 0) continue;
    trail = operationTrail(site, "+=", total, [{ ...trailAt(site, before, trail, 1), asOperand: -1 }, itemTrail(at)]);
    if (total !== total && list.every((item) => typeof item !== "string")) break;
  }
  return trailAt(site, total, trail);
}

addModel(Array, "sum avg", (call) => {
  const [value, list] = [callPlainly(call), call.pairs[0]];
  if (isOrdinary(value) || value === 0 || !isArray(list)) return withResult(value, 0);
  if (!list.length) return withResult(value, newTrail(call.site, value));
  const total = sumTrail(call.site, list);
  if (call.callee === Array.sum) return withResult(value, total);
  return withResult(value, numberTrail(call.site, value, [{ ...total, asOperand: -1 }]));
});

addModel(Function.prototype, "call", ({ site, self, pairs }) => invoke(site, self, pairs[0], pairs[1], pairs.slice(2)));
addModel(Function.prototype, "apply", (call) => {
  const [self, selfTrail, list] = call.pairs;
  return isArray(list) ? invoke(call.site, call.self, self, selfTrail, pairsOf(list)) : withResult(callPlainly(call), 0);
});
