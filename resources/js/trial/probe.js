// A job's functions, tried on some documents for the preview, the trace and the hints.
// Keys are compared, and values copied, by groups.js, as they are in a run.

const tried = {};
const gathered = new Map(); // By a key's identity: its text, its values, and the document of each.
// For hints.js.
const observers = { emit: null, result: null, isPaused: false };
let followed; // The identity of the key that is looked at.
let gathersAll = true;
let ordinal = -1; // Of the document being mapped.
let feeding = []; // The ordinals, in this batch, that emitted the followed key.
let shown = null; // The emits of the document on show.

function unobserved(action, self, ...parameters) {
  observers.isPaused = true;
  try {
    return action.apply(self, parameters);
  } finally {
    observers.isPaused = false;
  }
}

function gather(key, value) {
  if (arguments.length !== 2) emit(...arguments); // It refuses them.
  const identity = observers.emit ? unobserved(identityOf, null, key, 0) : identityOf(key, 0);
  const copy = snapshot(value, 0);
  observers.emit?.(key, copy, identity);
  if (shown) {
    followed ??= identity;
    if (shown.count++ < shown.most) shown.texts.push(`[${store(key)},${store(copy)}]`);
  }
  if (identity === followed) {
    if (feeding.at(-1) !== ordinal) feeding.push(ordinal);
  } else if (!gathersAll) return;
  let group = gathered.get(identity);
  if (!group) {
    gathered.set(identity, (group = { identity, text: store(key), values: [], ordinals: [] }));
  }
  group.values.push(copy);
  group.ordinals.push(ordinal);
}

provide(globalThis, { emit: gather });

entryPoints.compileStage = (name, quotedSource) => {
  stage = name;
  tried[name] = compile(name, parseJson(quotedSource));
};

entryPoints.follow = (keyText, keepsOthers) => {
  followed = identityOf(load(keyText, false), 0);
  gathersAll = keepsOthers;
};

entryPoints.ordinal = () => ordinal;

/** `first` is the ordinal of the first of these documents. */
entryPoints.mapDocuments = (text, first) => {
  [stage, ordinal, feeding] = ["map", first, []];
  for (const document of load(text, true)) {
    given = document;
    tried.map.call(document);
    ordinal++;
  }
};

entryPoints.feeding = () => toJson(feeding);

entryPoints.showEmits = (most) => {
  shown = { most, count: 0, texts: [] };
};

entryPoints.takeEmits = () => {
  const { count, texts } = shown;
  shown = null;
  return `[${count},[${texts.join()}]]`;
};

/** Leaves out what the documents that failed had emitted, and puts the rest in input order. */
entryPoints.tidy = (failedText) => {
  const failed = new Set(parseJson(failedText));
  const group = gathered.get(followed);
  const { values, ordinals } = group;
  const kept = [...values.keys()].filter((at) => !failed.has(ordinals[at]));
  kept.sort((a, b) => ordinals[a] - ordinals[b]);
  group.values = kept.map((at) => values[at]);
  group.ordinals = kept.map((at) => ordinals[at]);
  return new Set(group.ordinals).size;
};

/** For each of the first documents that fed the key: how many values, and the first of them. */
entryPoints.valuesByDocument = (mostDocuments, mostValues) => {
  const { values = [], ordinals } = gathered.get(followed) ?? {};
  const parts = [];
  for (let start = 0, end = 0; end < values.length && parts.length < mostDocuments; start = end) {
    while (ordinals[end] === ordinals[start]) end++;
    const first = values.slice(start, Math.min(end, start + mostValues));
    parts.push(`[${end - start},${store(first, false, -1)}]`);
  }
  return `[${parts.join()}]`;
};

entryPoints.valueCount = () => gathered.get(followed)?.values.length ?? 0;

entryPoints.gatheredCount = () =>
  [...gathered.values()].reduce((count, { values }) => count + values.length, 0);

entryPoints.reduceArguments = (most) => {
  const { text, values } = gathered.get(followed);
  return `[${text},${store(values.slice(0, most), false, -1)}]`;
};

entryPoints.saveGroup = () => {
  const { text, values } = gathered.get(followed);
  return `[${text},${store(values, true, -1)}]`;
};

entryPoints.restoreGroup = (text) => {
  const [key, values] = load(text, true);
  followed = identityOf(key, 0);
  gathered.set(followed, { text: store(key), values });
};

let inKeyOrder = null; // Unless this is set, only the followed key is reduced.

entryPoints.gatheredKeys = () =>
  `[${Array.from(gathered.values(), ({ text }) => text).join()}]`;

entryPoints.orderKeys = (orderText) => {
  const all = [...gathered.values()];
  inKeyOrder = parseJson(orderText).map((at) => all[at]);
};

function callFor(group, name, skipsSingle) {
  stage = name;
  group.key ??= load(group.text.includes("{") ? host("typed", group.text) : group.text, true);
  const input = name === "reduce" ? group.values : group.result;
  given = [group.key, input];
  const isSkipped = name === "reduce" && skipsSingle && input.length === 1;
  const result = isSkipped ? input[0] : (0, tried[name])(group.key, input);
  if (!isSkipped) observers.result?.(group, result);
  group.result = snapshot(result, 1);
  return store(group.result, false, 1);
}

entryPoints.endMapping = () => {
  lastMatch = null;
  provide(globalThis, {
    emit() {
      throw new Error("only map can emit");
    },
  });
};

entryPoints.callForKey = (name, skipsSingle) =>
  callFor(gathered.get(followed), name, skipsSingle);

/** The calls for the keys before or after the followed one, for the state that they leave. */
entryPoints.callForOthers = (name, skipsSingle, areBefore) => {
  const at = inKeyOrder.indexOf(gathered.get(followed));
  for (const group of areBefore ? inKeyOrder.slice(0, at) : inKeyOrder.slice(at + 1)) {
    try {
      callFor(group, name, skipsSingle);
    } catch {
      // That key's own trace shows its failure.
    }
  }
};
