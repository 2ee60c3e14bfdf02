// For preview and trace: the emits of one document, and the values and calls of one key.

let followed; // The identity of that key.
let keepsOtherKeys = true;
let shown = null; // The emits of that document.

const followedGroup = () => inputGroups.get(followed) ?? { values: [], sources: [] };

observers.emit.push((key, value, identity) => {
  if (shown) {
    followed ??= identity;
    if (shown.count++ < shown.most) shown.texts.push(`[${store(key)},${store(value)}]`);
  }
  return keepsOtherKeys || identity === followed;
});

entryPoints.follow = (keyText, keepsOthers) => {
  followed = identityOf(load(keyText, false), 0);
  keepsOtherKeys = keepsOthers;
};

/** The positions, from `first` on, of the documents that emitted the key. */
entryPoints.sourcesFrom = (first) => {
  const { sources } = followedGroup();
  return toJson([...new Set(sources.slice(sources.findLastIndex((at) => at < first) + 1))]);
};

entryPoints.showEmits = (most) => {
  shown = { most, count: 0, texts: [] };
};

entryPoints.takeEmits = () => {
  const { count, texts } = shown;
  shown = null;
  return `[${count},[${texts.join()}]]`;
};

/**
 * Leaves out what the documents that failed had emitted, and puts the rest in input order.
 * Returns how many documents fed the key.
 */
entryPoints.dropDocuments = (failedText) => {
  const failed = new Set(parseJson(failedText));
  const group = followedGroup();
  const { values, sources } = group;
  const kept = [...values.keys()].filter((at) => !failed.has(sources[at]));
  kept.sort((a, b) => sources[a] - sources[b]);
  group.values = kept.map((at) => values[at]);
  group.sources = kept.map((at) => sources[at]);
  return new Set(group.sources).size;
};

const BROKEN = "\0";

/** Text that is the same for values of one form. It has `BROKEN` where a calculation has failed. */
function formOf(value) {
  if (typeof value === "number") return Number.isFinite(value) ? "n" : BROKEN;
  if (typeof value === "string") return value.includes("[object ") ? BROKEN : "s";
  if (!isPlain(value)) return value === undefined ? BROKEN : value instanceof NumberLong ? "n" : typeof value;
  if (isArray(value)) return value.some((item) => formOf(item).includes(BROKEN)) ? BROKEN : "a";
  let form = "{";
  for (const name in value) form += name + formOf(value[name]);
  return `${form}}`;
}

/** For each value: 2 if it is broken, 1 if nearly all the others have another form, or else 0. */
function oddnessOf(values) {
  const [forms, counts] = [values.map(formOf), new Map()];
  for (const form of forms) counts.set(form, (counts.get(form) ?? 0) + 1);
  const usual = [...counts.keys()].find((form) => counts.get(form) >= 0.8 * values.length) ?? null;
  return forms.map((form) => (form.includes(BROKEN) ? 2 : Number(usual !== null && form !== usual)));
}

/**
 * For the first documents that fed the key, or the oddest: the place of each among them all, how
 * many values it emitted, the first of those, and whether one is odd.
 */
entryPoints.valuesByDocument = (mostDocuments, mostValues, oddFirst) => {
  const { values, sources } = followedGroup();
  const oddness = oddFirst ? oddnessOf(values) : [];
  const byOddness = [[], [], []];
  for (let start = 0, end = 0, place = 0; end < values.length; start = end, place++) {
    let worst = 0;
    for (; sources[end] === sources[start]; end++) worst = Math.max(worst, oddness[end] ?? 0);
    if (byOddness[worst].length < mostDocuments) byOddness[worst].push([place, start, end, worst]);
  }
  const text = ([place, start, end, worst]) => {
    const own = Array.from({ length: end - start }, (_, i) => start + i);
    const first = own.sort((a, b) => oddness[b] - oddness[a] || 0).slice(0, mostValues);
    return `[${place},${end - start},${store(first.map((at) => values[at]), false, -1)},${worst > 0}]`;
  };
  return `[${byOddness.reverse().flat().slice(0, mostDocuments).map(text)}]`;
};

entryPoints.valueCount = () => followedGroup().values.length;

entryPoints.totalValueCount = () => [...inputGroups.values()].reduce((count, { values }) => count + values.length, 0);

/** The key with its first values, or with all of them in a form that `restoreGroup` takes. */
entryPoints.groupText = (most) => {
  const group = followedGroup();
  if (most === undefined) return store([keyOf(group), group.values], true, -2);
  return `[${group.keyText},${store(group.values.slice(0, most), false, -1)}]`;
};

entryPoints.restoreGroup = (text) => {
  const [key, values] = load(text, true);
  followed = identityOf(key, 0);
  inputGroups.set(followed, { keyText: store(key), values });
};

let inKeyOrder = null; // Unless this is set, only the followed key is reduced.

entryPoints.keyTexts = () => `[${Array.from(inputGroups.values(), ({ keyText }) => keyText)}]`;

entryPoints.orderKeys = (orderText) => {
  const all = [...inputGroups.values()];
  inKeyOrder = parseJson(orderText).map((at) => all[at]);
};

entryPoints.advanceKey = (name) => advance(name, followedGroup());

/** The calls for the keys before or after the followed one, for the state that they leave. */
entryPoints.advanceOthers = (name, areBefore) => {
  const at = inKeyOrder.indexOf(followedGroup());
  const others = areBefore ? inKeyOrder.slice(0, at) : inKeyOrder.slice(at + 1);
  for (const group of others) attempt(() => advance(name, group)); // Its own trace shows a failure.
};
