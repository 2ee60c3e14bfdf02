// Making one call, and noting what core/insight/debugger/recording.py asks about its moments.

const MOST_DESCRIBED_EMITS = 1000;
const MOST_PRINTED = 1000;
const LEAST_MILLISECONDS = 12; // For taking variables that nobody has asked for yet.
const ENOUGH = Symbol("the replay has what it came for");

let held = null; // The call to make: its stage's `name`, and a `group` with its `input`.
let asked = null; // The request, while that call is being made.
let reply = null;
let namesAt = []; // For each point, the names to show and their scopes.
let isLooking = false; // Code that the debugger itself runs has no moments.
let topFrame = null;
let lastFrame = null;
let momentCount = 0;

entryPoints.holdInput = (name, text) => {
  const [keyText, input] = load(text, true);
  held = { name, group: { keyText }, input };
};

entryPoints.heldInput = () => `[${toJson(held.group.keyText)},${store(held.input, true, -1)}]`;

/** Makes the calls that come before this one. Returns why it is never made, if so. */
entryPoints.holdFollowedKey = (name) => {
  const group = followedGroup();
  if (name === "finalize") entryPoints.callKeys("reduce", 0, inKeyOrder.length);
  entryPoints.callKeys(name, 0, inKeyOrder.indexOf(group));
  held = { name, group, input: name === "reduce" ? group.values : group.result };
  if (name === "reduce" && isSkipped(group.values)) return "it has one value, and the job skips single values";
  return group.failure ? `reduce failed: ${reasonFor(group.failure.error)}` : "";
};

function look(action) {
  isLooking = true;
  try {
    return aside(action);
  } finally {
    isLooking = false;
  }
}

/** `outcome` has what the function `returns` or `throws`, at such a moment. */
function pass(frame, point, read, outcome) {
  if (!asked || isLooking) return;
  if (momentCount > asked.last || asked.isDone) {
    reply.isCut = asked.isDone = true;
    throw ENOUGH; // Code that catches this meets another probe at once.
  }
  const moment = momentCount++;
  if (asked.keepsPath) {
    reply.points.push(point);
    reply.depths.push(frame.depth);
    reply.callers.push(frame.callerMoment);
    reply.previous.push(frame.moment);
  }
  frame.moment = moment;
  frame.point = point;
  frame.read = read;
  topFrame = lastFrame = frame;
  if (moment >= asked.from || asked.wanted.has(moment) || asked.conditions.has(point)) {
    look(() => examine(frame, moment, outcome));
  }
}

function examine(frame, moment, outcome) {
  const tests = outcome ? undefined : asked.conditions.get(frame.point);
  if (tests?.some((condition) => outcomeOfAction(() => frame.read(`(${condition})`)).value)) reply.stops.push(moment);
  for (let level = 0; level < asked.level; level++) (frame = frame.caller), (outcome = undefined);
  const isWanted = asked.wanted.has(moment);
  if (isWanted || (moment >= asked.from && asked.milliseconds > 0)) {
    const start = readClock();
    reply.variables.push([moment, variablesOf(frame, outcome)]);
    asked.milliseconds -= readClock() - start;
  } else if (moment >= asked.from) {
    asked.from = Infinity;
    asked.isDone = moment > asked.target;
  }
}

function variablesOf(frame, outcome) {
  const rows = Object.entries(outcome ?? {}).map(([name, value]) => [name, "outcome", describe(value)]);
  for (const [name, scope] of namesAt[frame.point]) {
    if (scope === "global") {
      const { value, enumerable, get } = getOwnPropertyDescriptor(globalThis, name) ?? {};
      if (enumerable && !get && typeof value !== "function") rows.push([name, scope, describe(value)]);
      continue;
    }
    const { value, failed, error } = outcomeOfAction(() => frame.read(name));
    if (failed && /initialized/.test(error)) rows.push([name, scope, row("uninitialized", "(not yet declared)")]);
    if (failed || (scope === "this" && (value === undefined || value === globalThis))) continue;
    rows.push([name, scope, describe(value)]);
  }
  return rows;
}

function answer(frame, outcome, { expression, path, skip }) {
  const { value, failed, error } = outcomeOfAction(() => {
    const start = outcome && Object.hasOwn(outcome, expression) ? outcome[expression] : frame.read(`(${expression}\n)`);
    return path.reduce(memberNamed, start);
  });
  return failed ? row("failure", reasonFor(error)) : describe(value, skip);
}

/** Expressions come last, since they may change anything. */
function visitPoint(frame, point, read, outcome) {
  if (!asked || isLooking) return;
  pass(frame, point, read, outcome);
  if (frame.moment !== asked.target) return;
  reply.targetPoint = point;
  for (let level = 0; level < asked.level; level++) (frame = frame.caller), (outcome = undefined);
  reply.answers = look(() => asked.queries.map((query) => answer(frame, outcome, query)));
}

Object.assign(hooks, {
  enter: () => ({ caller: topFrame, callerMoment: topFrame?.moment ?? -1, depth: (topFrame?.depth ?? -1) + 1, moment: -1 }),
  at: visitPoint,
  leave(frame, point, read, value) {
    if (!asked || isLooking) return value;
    visitPoint(frame, point, read, value === undefined ? undefined : { "(returns)": value });
    topFrame = frame.caller;
    return value;
  },
  unwinding: () => ({ frame: topFrame, point: topFrame?.point, read: topFrame?.read }),
  resume({ frame, point, read }) {
    if (!asked || isLooking) return;
    topFrame = frame && Object.assign(frame, { point, read });
  },
});

observers.emit.push((key, value) => {
  if (!asked?.keepsPath || isLooking) return;
  if (reply.emitMoments.push(momentCount) > MOST_DESCRIBED_EMITS) return;
  look(() => reply.emits.push([store(key), describe(key), describe(value)]));
});

usePrinter((values) => {
  if (!asked?.keepsPath || isLooking || reply.printed.length >= MOST_PRINTED) return;
  const text = look(() => values.map((value) => (typeof value === "string" ? value : tojson(value))).join(" "));
  reply.printed.push([momentCount, text.slice(0, LONGEST_TEXT).toWellFormed()]);
});

function callHeld() {
  const { name, group, input } = held;
  observeEmits();
  restartChance(name === "map" ? input._id : group.keyText);
  if (name === "map") mapDocument(input, 0, new Map());
  else store(callForKey(name, group, input), false, 1);
}

/**
 * Goes as far as the moment `last`. It takes the variables at the `wanted` moments, and from the
 * moment `from` on for some `milliseconds`; tests `conditions`; and at the moment `target`, answers
 * `queries`. Those are for the function that is `level` places down the stack.
 */
entryPoints.replay = (namesText, requestText) => {
  const request = { from: Infinity, target: Infinity, level: 0, queries: [], ...parseJson(requestText) };
  const conditions = new Map();
  for (const [point, condition] of request.conditions ?? []) conditions.set(point, [...(conditions.get(point) ?? []), condition]);
  const milliseconds = Math.max(request.milliseconds, LEAST_MILLISECONDS);
  namesAt = parseJson(namesText);
  asked = { ...request, conditions, milliseconds, wanted: new Set(request.wanted) };
  const lists = "points depths callers previous variables answers stops emits emitMoments printed".split(" ");
  reply = { ...Object.fromEntries(lists.map((name) => [name, []])), error: null, isCut: false, targetPoint: null };
  const { failed, error } = outcomeOfAction(callHeld);
  if (failed && !asked.isDone) {
    failureOf(error);
    const frame = topFrame ?? lastFrame; // With none, it was the result that could not be stored.
    if (frame) outcomeOfAction(() => visitPoint(frame, frame.point, frame.read, { "(throws)": error }));
    if (asked.keepsPath) reply.error = look(() => shortReason(reasonOf(error)));
  }
  asked = null;
  return `{"values":${describedRows()},${toJson(reply).slice(1)}`;
};
