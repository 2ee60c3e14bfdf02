// The reduce and finalize stages, for one range of keys at a time.

let keys = [];
let groups = []; // Each key's values, and then its result.

const setGroups = (made) => void (groups = made);

entryPoints.loadKeys = (form, text, marks) => {
  enterStage("reduce");
  keys = FORMS[form].read(text, marks);
};

/** For groups that never left this context. */
entryPoints.takeOwnGroups = (start) => {
  groups = keyGroups.slice(start, start + keys.length).map(collector.valuesIn);
  keyGroups.fill(null, start, start + keys.length);
};

let valueRanks = null; // For each key, its values' places in the sorted input, if they came in another order.

entryPoints.emptyGroups = (isRanked) => {
  groups = keys.map(() => []);
  valueRanks = isRanked ? keys.map(() => []) : null;
};

/** Adds the values that come next for the keys at these places. */
entryPoints.absorb = (placesText, tokensText) => {
  const places = parseJson(placesText);
  const lists = parseJson(tokensText);
  for (let i = 0; i < places.length; i++) unpackInto(groups[places[i]], lists[i], valueRanks?.[places[i]]);
};

/**
 * The same, from the groups that this context has kept, of which the first is at `start`.
 * They are not freed: values made in the scattered holes would miss the processor's cache.
 */
entryPoints.absorbKept = (placesText, start) => {
  const places = parseJson(placesText);
  const pieceOf = collector.pieceOf ?? packedPieceOf;
  for (let i = 0; i < places.length; i++) {
    let piece = 0;
    do unpackInto(groups[places[i]], pieceOf(keyGroups[start + i], piece++), valueRanks?.[places[i]]);
    while (hasMorePieces);
  }
};

entryPoints.sortValues = () => {
  for (let at = 0; at < groups.length; at++) groups[at] = sortedByRank(groups[at], valueRanks[at]);
  valueRanks = null;
};

/** The sort is stable, since the values of one document share a rank. */
function sortedByRank(values, ranks) {
  const count = values.length;
  if (count > 12) {
    const order = new Float64Array(count);
    for (let i = 0; i < count; i++) order[i] = ranks[i] * count + i;
    nativeTypedSort.call(order);
    const sorted = [];
    for (let i = 0; i < count; i++) sorted.push(values[order[i] % count]);
    return sorted;
  }
  for (let i = 1; i < count; i++) {
    const value = values[i];
    const rank = ranks[i];
    let at = i;
    for (; at > 0 && ranks[at - 1] > rank; at--) (values[at] = values[at - 1]), (ranks[at] = ranks[at - 1]);
    values[at] = value;
    ranks[at] = rank;
  }
  return values;
}

/** Returns how often reduce was called. Without a finalize, the results are already text. */
entryPoints.reduce = () => {
  const hasFinalize = Boolean(stages.finalize);
  let calls = 0;
  for (let at = 0; at < keys.length; at++) {
    currentCall.position = at;
    const values = groups[at];
    const result = isSkipped(values) ? values[0] : (calls++, callStage("reduce", keys[at], values));
    groups[at] = hasFinalize ? snapshot(result, 1) : store(result, false, 1);
  }
  currentCall.position = -1;
  return calls;
};

// With these two, results wait outside for a finalize that must follow every reduce.
entryPoints.saveResults = () => store(groups, true, 0);
entryPoints.loadResults = (text) => void (groups = load(text, true));

entryPoints.finalize = () => {
  for (let at = 0; at < keys.length; at++) {
    currentCall.position = at;
    groups[at] = store(callStage("finalize", keys[at], groups[at]), false, 1);
  }
  currentCall.position = -1;
};

entryPoints.takeValueLines = () => groups.splice(0).join("\n");

/** For `out: {reduce}`: each pair of a stored row and a new one gives a line with one value. */
entryPoints.reduceWithStored = (text) => {
  const merged = load(text, true).map(([old, { _id: key, value: added }], i) => {
    currentCall.position = i;
    const value = callStage("reduce", key, [old.value, added]);
    return store(stages.finalize ? callStage("finalize", key, snapshot(value, 1)) : value, false, 1);
  });
  currentCall.position = -1;
  return merged.join("\n");
};
