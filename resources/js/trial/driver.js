// The driver under preview, trace, hints and check. It calls a job's functions as a run does, but
// one call at a time, and remembers which document each value came from.

// A group is a key's `identity` and `keyText`, its `values`, and their documents' positions in `sources`.
const inputGroups = new Map(); // By identity.
let targetGroups = inputGroups; // Where emit adds.

const observers = {
  emit: [], // (key, value, identity). One that returns false keeps the value out of the groups.
  result: [], // (group, result), after a call of reduce or finalize.
};

function emit(key, value) {
  if (arguments.length !== 2 || --currentCall.emitsLeft < 0) throw emitError(arguments.length);
  const identity = identityOf(key, 0);
  const copy = snapshot(value, 0);
  let isKept = true;
  for (let i = 0; i < observers.emit.length; i++) {
    if (observers.emit[i](key, copy, identity) === false) isKept = false;
  }
  if (!isKept) return;
  let group = targetGroups.get(identity);
  if (!group) targetGroups.set(identity, (group = { identity, keyText: store(key), values: [], sources: [] }));
  group.values.push(copy);
  group.sources.push(currentCall.position);
}

provide(globalThis, { emit });

function mapDocument(document, position, groups = inputGroups) {
  targetGroups = groups;
  currentCall.position = position;
  callStage("map", undefined, document);
}

/** `first` is the position of the first of these documents. */
entryPoints.mapDocuments = (text, first) => {
  enterStage("map");
  load(text, true).forEach((document, at) => mapDocument(document, first + at));
};

const HAS_INTEGER_FIELD = /(?<!"\$date"):-?\d+[,}]/;

/** A fresh copy of the key, as it comes back from BSON. */
function keyOf(group) {
  if (group.key === undefined) {
    const isTyped = group.keyText.includes("{") && matchOf(HAS_INTEGER_FIELD, group.keyText) !== null;
    group.key = load(isTyped ? host("typed", group.keyText) : group.keyText, isTyped);
  }
  return snapshot(group.key, 0);
}

/** A copy of what reduce or finalize returns for this input. */
function callForKey(name, group, input) {
  const result = callStage(name, keyOf(group), input);
  for (let i = 0; i < observers.result.length; i++) observers.result[i](group, result);
  return snapshot(result, 1);
}

/** Takes a group through reduce or finalize, and returns the text of its new `result`. */
function advance(name, group) {
  enterStage(name);
  if (name === "finalize") group.result = callForKey(name, group, group.result);
  else group.result = isSkipped(group.values) ? group.values[0] : callForKey(name, group, group.values);
  return store(group.result, false, 1);
}

/** Puts repeatable ones in place of chance, the clock and new ids. `hex` gives so many random digits. */
function fixChanceAndClock({ random, hex, start, now = () => start }) {
  provide(Math, { random });
  for (const clock of [NativeDate, UtcDate]) provide(clock, { now });
  localServices.set("newObjectId", () => Math.floor(start / 1000).toString(16) + hex(16)).set("newUuid", () => hex(32));
}

/** `outcomeOfAction`, for a failure that is reported after other calls. */
function attempt(action) {
  const outcome = outcomeOfAction(action);
  if (outcome.error instanceof TypeError) rememberFailedCall(outcome.error);
  return outcome;
}
