// The old `group` command. Python tells which group each document belongs to.

let keyFunction, reduce, finalize, initialText;
let documents = [];
const totals = [];

entryPoints.compileGroup = (sourcesText, initial) => {
  initialText = initial;
  [keyFunction, reduce, finalize] = Object.entries(parseJson(sourcesText)).map(([name, source]) => {
    stage = name;
    return source === null ? null : compile(name, source);
  });
};

entryPoints.loadDocuments = (text) => {
  documents = load(text, true);
};

entryPoints.keys = () => {
  stage = "$keyf";
  return `[${documents.map((document) => store(keyFunction(document)))}]`;
};

/** `placesText` has a group's number for each document, and `keysText` the new groups' keys. */
entryPoints.reduce = (placesText, keysText) => {
  stage = "$reduce";
  for (const key of load(keysText, true)) totals.push({ ...key, ...load(initialText, true) });
  parseJson(placesText).forEach((place, i) => reduce(documents[i], totals[place]));
};

entryPoints.results = () => {
  stage = finalize ? "finalize" : "$reduce";
  const results = totals.map((total) => {
    const replacement = finalize?.(total);
    return store(replacement === undefined ? total : replacement);
  });
  return `[${results}]`;
};
