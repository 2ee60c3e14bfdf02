// A run that finds the odd values in its rows. A job that keeps no state runs untracked at first.
// Only the keys whose rows may be odd are then tracked, and the documents that their origins lead to.

const MOST_OF_A_KIND = 20; // So many odd values of one kind in one column are followed back,
const MOST_FOLLOWED = 300; // and so many in all.

let wantedKeys; // Their identities.
let needsAllKeys = false; // For what their calls leave behind.
let isTracked = false;
let isMappedAgain = false;
let lastEmit = null;
const textSums = new Set(); // The positions of the documents for which `+` gave text.
const undefinedKeys = new Map(); // By a key's identity and a path in it: the first such document.
const trackedEmits = new Map(); // By a document's position and a key's identity.
const candidates = []; // The parts of rows that are odd, or that only their origins can tell.

tracker.sum = (value) => {
  if (typeof value === "string") textSums.add(currentCall.position);
  return value;
};

/** Calls `visit(value, path, owner, name)` for all that a row holds. A field's name is a part too. */
function forEachPart(owner, visit, path = []) {
  for (const name of isArray(owner) ? owner.keys() : namesOf(owner)) {
    const value = owner[name];
    if (typeof name === "string" && hasOddWord(name)) visit(name, [...path, name], owner, NAME_MARK + name);
    if (isPlain(value)) forEachPart(value, visit, [...path, name]);
    else if (!isOrdinary(value) && value !== 0) visit(value, [...path, name], owner, name);
  }
}

observers.emit.push((key, value, identity) => {
  if (!needsAllKeys && !wantedKeys.has(identity)) return false;
  lastEmit = identity;
  if (identity.includes("null;")) {
    forEachPart({ _id: snapshot(key, 0) }, (part, path) => {
      const name = identity + path;
      if (part === undefined && !undefinedKeys.has(name)) undefinedKeys.set(name, currentCall.position);
    });
  }
  return !isMappedAgain;
});

models.set(emit, (call) => {
  lastEmit = null;
  callPlainly(call);
  if (lastEmit !== null) {
    const [key, keyOrigin, value, valueOrigin] = call.pairs;
    const emitted = { key: copyOrigins(key, snapshot(key, 0)), value: copyOrigins(value, snapshot(value, 0)) };
    if (needsOrigin(key)) originsOf(emitted).key = originAt(call.site, key, keyOrigin, 1);
    if (needsOrigin(value)) originsOf(emitted).value = originAt(call.site, value, valueOrigin, 2);
    const name = `${currentCall.position} ${lastEmit}`;
    (trackedEmits.get(name) ?? trackedEmits.set(name, []).get(name)).push({ site: call.site, emitted });
  }
  return withResult(undefined, 0);
});

entryPoints.wantKeys = (text, withOthers) => {
  wantedKeys = new Set(load(text, false).map((key) => identityOf(key, 0)));
  needsAllKeys = withOthers;
};

const wantedGroups = () => inKeyOrder.filter(({ identity }) => wantedKeys.has(identity));

entryPoints.wantedKeyCount = () => wantedGroups().length;

/** From now on the functions are the tracked ones, which have these shadows for global variables. */
entryPoints.beginTracking = (shadowsText) => {
  isTracked = true;
  for (const name of parseJson(shadowsText)) provide(globalThis, { [name]: undefined });
};

function mapOne(document, position) {
  if (isTracked) setPlaces(document, { source: "document", position });
  restartChance(document._id);
  try {
    mapDocument(document, position);
  } catch (error) {
    failureOf(error); // A document that fails is the run's to report.
  }
}

entryPoints.mapInput = (text, first) => {
  const documents = load(text, false);
  for (let at = 0; at < documents.length; at++) mapOne(documents[at], first + at);
};

entryPoints.mapAgain = (text, positionsText) => {
  isMappedAgain = true;
  const documents = load(text, false);
  parseJson(positionsText).forEach((position, at) => mapOne(documents[at], position));
};

function emitPlace(group, source, position, ordinal = 0) {
  return { source, position, ordinal, identity: group.identity };
}

/** An object with the key as its `_id`, which has the places of what that document emitted. */
function rowOf(group, position) {
  const [row, place] = [{ _id: keyOf(group) }, emitPlace(group, "key", position)];
  setPlaces(row._id, place);
  originsOf(row)._id = { value: row._id, place };
  return row;
}

function callTracked(name, group, input, origin) {
  const row = rowOf(group, group.sources[0]);
  tracker.pending = [row._id, originsOf(row)._id, input, origin];
  tracker.result = undefined;
  const result = callStage(name, row._id, input);
  setResult(group, result, tracker.result);
}

function setResult(group, result, origin) {
  group.row = { value: copyOrigins(result, snapshot(result, 1)) };
  originsOf(group.row).value = origin;
}

function reduceGroup(group) {
  const { values, sources } = group;
  for (let at = 0, ordinal = 0; at < values.length; at++) {
    const value = values[at];
    ordinal = sources[at] === sources[at - 1] ? ordinal + 1 : 0;
    if (isOrdinary(value)) continue;
    const place = emitPlace(group, "value", sources[at], ordinal);
    if (isObject(value)) setPlaces(value, place);
    else originsOf(values)[at] = { value, place };
  }
  if (isSkipped(values)) setResult(group, values[0], originsOf(values)[0]);
  else callTracked("reduce", group, values);
}

function finalizeGroup(group) {
  const { row } = group;
  group.row = undefined;
  setPlaces(row.value, { source: "reduced" });
  callTracked("finalize", group, row.value, originsOf(row).value);
}

/** A key whose call fails has no row. */
entryPoints.finishGroups = (name) => {
  for (const group of inKeyOrder) {
    if (group.isSound) continue;
    restartChance(group.keyText);
    try {
      if (name === "reduce") reduceGroup(group);
      else if (group.row) finalizeGroup(group);
    } catch (error) {
      failureOf(error);
    }
  }
};

/** The kind of odd value that this is, or may turn out to be. */
function possibleKind(value, origin) {
  if (typeof value === "number") return value === value ? "infinity" : "nan";
  if (typeof value === "string") {
    if (hasOddWord(value)) return "odd-text";
    const isEmitted = origin?.place && routeTo(origin.place).root.identity !== undefined;
    return origin?.flaw || (isEmitted && textSums.has(routeTo(origin.place).root.position)) ? "glued-text" : undefined;
  }
  if (value instanceof NativeDate) return getTime.call(value) ? undefined : "invalid-date";
  return value === undefined ? "undefined" : undefined;
}

function candidatesInKey(group, add) {
  const summed = textSums.size ? group.sources.find((position) => textSums.has(position)) : undefined;
  forEachPart(rowOf(group, summed ?? group.sources[0]), (value, path, owner, name) => {
    if (value !== null) return add(value, path, originIn(owner, name, value));
    const position = undefinedKeys.get(group.identity + path);
    const part = position === undefined ? null : undefined;
    const root = emitPlace(group, "key", position ?? group.sources[0]);
    const place = path.slice(1).reduce((parent, step) => ({ parent, name: step }), root);
    add(part, path, { value: part, place }, "null-key");
  });
}

/**
 * Lists the candidates, those at or below this path, and returns the positions of the
 * documents that their origins lead to.
 */
entryPoints.findCandidates = (pathText) => {
  const [wanted, counts, positions] = [parseJson(pathText), new Map(), new Set()];
  let followedCount = 0;
  for (const group of wantedGroups().filter((each) => !each.isSound)) {
    const add = (value, path, origin, kind = possibleKind(value, origin)) => {
      if (!kind || wanted.some((name, at) => name !== `${path[at]}`)) return;
      const column = `${kind} ${path.filter((name) => typeof name === "string")}`;
      const count = counts.set(column, (counts.get(column) ?? 0) + 1).get(column);
      const isCertain = typeof value === "number" || value === undefined || Boolean(origin?.flaw && path[0] === "value");
      const isFollowed = !isCertain || (count <= MOST_OF_A_KIND && followedCount++ < MOST_FOLLOWED);
      candidates.push({ group, path, value, kind, column, isCertain, origin: isFollowed ? origin : undefined });
      for (const place of isFollowed ? emitPlacesOn(origin) : []) positions.add(place.position);
    };
    candidatesInKey(group, add);
    if (group.row) forEachPart(group.row, (value, path, owner, name) => add(value, path, originIn(owner, name, value)));
  }
  return toJson([...positions].sort((a, b) => a - b));
};
