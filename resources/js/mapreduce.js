// A job's stages. Python drives them a batch at a time, and times each.

let map, reduce, finalize;
let position = -1; // Of the document or key being worked on, for an error to name.
let documents = [];
let keys = [];
let results = [];

entryPoints.position = () => position;

entryPoints.compileJob = (text) => {
  [map, reduce, finalize] = Object.entries(parseJson(text)).map(([name, source]) => {
    stage = name;
    return source === null ? null : compile(name, source);
  });
  provide(globalThis, { emit });
};

entryPoints.loadDocuments = (text, typed) => {
  [stage, position] = ["map", -1];
  documents = load(text, typed);
};

let assemble;

/** Builds documents of just the fields that map reads. `columns` alternates text and `typed`. */
entryPoints.loadColumns = (namesText, chosenText, ...columns) => {
  [stage, position] = ["map", -1];
  const names = parseJson(namesText);
  // One object literal is several times faster than a loop over the names.
  assemble ??= Function(
    ...names.map((_, i) => `column${i}`),
    `return (at) => ({${names.map((name, i) => `${toJson(name)}: column${i}[at]`)}})`,
  );
  const loaded = names.map((_, i) => load(columns[2 * i], columns[2 * i + 1]));
  documents = parseJson(chosenText).map(assemble(...loaded));
};

entryPoints.map = () => {
  const count = documents.length;
  for (position = 0; position < count; position++) map.call((given = documents[position]));
  position = -1;
  documents = [];
  return count;
};

let order;

/** `orderText` lists the groups by key, and `keysText` has the keys in that order. */
entryPoints.endMapping = (orderText, keysText, typed) => {
  stage = "reduce";
  order = parseJson(orderText);
  keys = load(keysText, typed);
  lastMatch = null;
  byPrimitive.clear();
  byIdentity.clear();
  provide(globalThis, {
    emit() {
      throw new Error("only map can emit");
    },
  });
};

/** Returns how often reduce was called. Without a finalize, the results are already text. */
entryPoints.reduce = (start, end, skipSingleValues) => {
  stage = "reduce";
  let calls = 0;
  for (position = start; position < end; position++) {
    const values = valueLists[order[position]];
    valueLists[order[position]] = null;
    let result = values[0];
    if (values.length > 1 || !skipSingleValues) {
      result = reduce((givenKey = keys[position]), (given = values));
      calls++;
    }
    results.push(finalize ? snapshot(result, 1) : store(result, false, 1));
  }
  position = -1;
  return calls;
};

entryPoints.finalize = (start, end) => {
  stage = "finalize";
  for (position = start; position < end; position++) {
    results[position] = store(finalize((givenKey = keys[position]), (given = results[position])), false, 1);
  }
  position = -1;
};

entryPoints.takeValueLines = (start, end) => {
  const lines = results.slice(start, end).join("\n");
  results.fill(null, start, end);
  return lines;
};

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
