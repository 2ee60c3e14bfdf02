// The reduce and finalize stages, for one range of keys at a time.

let keys = [];
let groups = []; // Each key's values, and then its result.

entryPoints.endMapping = () => {
  lastMatch = null;
  provide(globalThis, {
    emit() {
      throw new Error("only map can emit");
    },
  });
};

entryPoints.loadKeys = (text, typed) => {
  stage = "reduce";
  keys = load(text, typed);
};

/** For groups that never left this context. */
entryPoints.takeOwnGroups = (start) => {
  groups = keyGroups.slice(start, start + keys.length).map(valuesIn);
  keyGroups.fill(null, start, start + keys.length);
};

entryPoints.emptyGroups = () => {
  groups = Array(keys.length).fill(null);
};

/** Adds the values that come next for the keys at these places. */
entryPoints.absorb = (placesText, valuesText, isJson) => {
  const places = parseJson(placesText);
  const lists = isJson ? parseJson(valuesText) : load(valuesText, true);
  for (let i = 0; i < places.length; i++) {
    const more = lists[i];
    const values = (groups[places[i]] ??= more);
    if (values !== more) for (let j = 0; j < more.length; j++) values.push(more[j]);
  }
};

/** Returns how often reduce was called. Without a finalize, the results are already text. */
entryPoints.reduce = (skipSingleValues) => {
  stage = "reduce";
  let calls = 0;
  for (position = 0; position < keys.length; position++) {
    let result = (given = groups[position])[0];
    if (given.length > 1 || !skipSingleValues) {
      result = reduce((givenKey = keys[position]), given);
      calls++;
    }
    groups[position] = finalize ? snapshot(result, 1) : store(result, false, 1);
  }
  position = -1;
  return calls;
};

// With these two, results wait outside for a finalize that must follow every reduce.
entryPoints.saveResults = () => store(groups, true, 0);
entryPoints.loadResults = (text) => void (groups = load(text, true));

entryPoints.finalize = () => {
  stage = "finalize";
  for (position = 0; position < keys.length; position++) {
    const result = finalize((givenKey = keys[position]), (given = groups[position]));
    groups[position] = store(result, false, 1);
  }
  position = -1;
};

entryPoints.takeValueLines = () => groups.splice(0).join("\n");

/** For `out: {reduce}`: each pair of a stored row and a new one gives a line with one value. */
entryPoints.reduceWithStored = (text) => {
  const merged = load(text, true).map(([old, { _id: key, value: added }], i) => {
    [stage, position] = ["reduce", i];
    const value = reduce((givenKey = key), (given = [old.value, added]));
    stage = "finalize";
    return store(finalize ? finalize(key, snapshot(value, 1)) : value, false, 1);
  });
  position = -1;
  return merged.join("\n");
};
