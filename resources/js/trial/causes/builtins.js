// How origins pass through the built-in functions, whose code cannot be rewritten.
//
// A call has its `site`, its `callee`, `self`, and `pairs`: each argument, then its origin. A model
// makes the call, returns its result, and leaves that result's origin in `tracker.result`.

const tracker = { literal: LITERAL, result: undefined, pending: undefined };
const models = new Map();

function argumentsOf(pairs) {
  const values = [];
  for (let at = 0; at < pairs.length; at += 2) values.push(pairs[at]);
  return values;
}

function pairsOf(list) {
  const pairs = [];
  for (const value of list) pairs.push(value, isOrdinary(value) ? 0 : originIn(list, pairs.length / 2, value));
  return pairs;
}

const callPlainly = ({ callee, self, pairs }) => applyAll(callee, self, argumentsOf(pairs));

/** The origins of these arguments. The first of them is this operand of the site. */
function originsOfPairs(site, pairs, first) {
  return argumentsOf(pairs).map((value, at) => originAt(site, value, pairs[2 * at + 1], first + at));
}

function withResult(value, origin) {
  tracker.result = origin;
  return value;
}

/** Calls the user's function, or a built-in one. */
function invoke(site, callee, self, selfOrigin, pairs) {
  const model = models.get(callee);
  if (model) return model({ site, callee, self, selfOrigin, pairs });
  tracker.pending = pairs;
  tracker.result = undefined;
  const value = applyAll(callee, self, argumentsOf(pairs));
  const wasTracked = tracker.pending === undefined;
  tracker.pending = undefined;
  tracker.result = needsOrigin(value) ? originAt(site, value, wasTracked && tracker.result) : 0;
  return value;
}

function addModel(owner, names, model) {
  for (const name of names.split(" ")) if (typeof owner[name] === "function") models.set(owner[name], model);
}

// Functions that compute a number, a text or a date.

/** The origins of a call's receiver and arguments. An array stands for its items. */
function inputsOf({ site, self, selfOrigin, pairs }) {
  const isMethod = self !== undefined && self !== Math && typeof self !== "function";
  const given = [...(isMethod ? [originAt(site, self, selfOrigin, 0)] : []), ...originsOfPairs(site, pairs, 1)];
  return given.flatMap((origin, at) => {
    const asOperand = isMethod ? at : at + 1;
    if (!isArray(origin.value)) return [{ ...origin, asOperand }];
    return Array.from(origin.value, (item, name) => {
      return { ...originAt(site, item, originIn(origin.value, name, item), asOperand), asOperand: -1 };
    });
  });
}

function computedOrigin(call, value, isBuilt) {
  if (typeof value === "string") {
    const inputs = inputsOf(call);
    const spoiled = textOrigin(call.site, value, inputs);
    if (spoiled && (spoiled.flaw === "glued" || hasOddWord(value))) return spoiled;
    return { ...builtOrigin(call.site, value, inputs), isBuilt: isBuilt || inputs[0]?.isBuilt };
  }
  if (isInvalidDate(value) && !dateOrigins.has(value)) dateOrigins.set(value, numberOrigin(call.site, value, inputsOf(call)));
  if (typeof value === "number" && value - value !== 0) return numberOrigin(call.site, value, inputsOf(call));
  return needsOrigin(value) ? newOrigin(call.site, value) : 0;
}

const computing = (isBuilt) => (call) => {
  const value = callPlainly(call);
  return withResult(value, computedOrigin(call, value, isBuilt));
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
  return withResult(value, originAt(call.site, value, LITERAL));
});

/** Adds as `Array.sum` does, to see which item spoils the total. */
function sumOrigin(site, list) {
  const itemOrigin = (at) => ({ ...originAt(site, list[at], originIn(list, at, list[at]), 1), asOperand: -1 });
  let [total, origin] = [list[0], itemOrigin(0)];
  for (let at = 1; at < list.length; at++) {
    const before = total;
    total += list[at];
    if (typeof total === "number" && total - total === 0) continue;
    origin = operationOrigin(site, "+=", total, [{ ...originAt(site, before, origin, 1), asOperand: -1 }, itemOrigin(at)]);
    if (total !== total && list.every((item) => typeof item !== "string")) break;
  }
  return originAt(site, total, origin);
}

addModel(Array, "sum avg", (call) => {
  const [value, list] = [callPlainly(call), call.pairs[0]];
  if (isOrdinary(value) || value === 0 || !isArray(list)) return withResult(value, 0);
  if (!list.length) return withResult(value, newOrigin(call.site, value));
  const total = sumOrigin(call.site, list);
  if (call.callee === Array.sum) return withResult(value, total);
  return withResult(value, numberOrigin(call.site, value, [{ ...total, asOperand: -1 }]));
});

addModel(Function.prototype, "call", ({ site, self, pairs }) => invoke(site, self, pairs[0], pairs[1], pairs.slice(2)));
addModel(Function.prototype, "apply", (call) => {
  const [self, selfOrigin, list] = call.pairs;
  return isArray(list) ? invoke(call.site, call.self, self, selfOrigin, pairsOf(list)) : withResult(callPlainly(call), 0);
});
