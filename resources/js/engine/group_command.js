// The old `group` command, whose reduce adds one document at a time to its key's total.

const totals = new Map(); // By a key's identity.
let documents = [];

entryPoints.loadDocuments = (text) => void (documents = load(text, true));

entryPoints.keys = () => `[${documents.map((document) => store(callStage("$keyf", document)))}]`;

/** `keysText` has a key for each document. */
entryPoints.reduce = (keysText, initialText) => {
  load(keysText, true).forEach((key, at) => {
    const identity = identityOf(key, 0);
    if (!totals.has(identity)) totals.set(identity, { ...key, ...load(initialText, true) });
    callStage("$reduce", documents[at], totals.get(identity));
  });
};

entryPoints.results = () => {
  const results = Array.from(totals.values(), (total) => {
    const replacement = stages.finalize && callStage("finalize", total);
    return store(replacement === undefined ? total : replacement);
  });
  return `[${results}]`;
};
