// Making a batch of documents for map, from the texts that core/mapreduce/loading.py describes.

let documents = []; // Empty where one object stands for each document in turn.
let documentAt = null;
let documentCount = 0;
let documentRanks = []; // Their places in the sorted input, if they come in another order.

entryPoints.documentCount = () => documentCount;
entryPoints.loadRanks = (text) => void (documentRanks = parseJson(text));

const USUAL_TAGS = Object.entries({ $date: date, $oid: objectId, $missing: () => undefined });

/** `load` for many values, which tend to have the same types in the same places. */
function loadTagged(text, marks) {
  const items = parseJson(text);
  const first = marks ? items.find((item) => item && !item.$missing) : undefined;
  for (const [tag, make] of marks ? USUAL_TAGS : []) {
    if (first?.[tag] !== undefined || (tag === "$missing" && marks)) {
      for (let i = 0; i < items.length; i++) {
        const inside = items[i]?.[tag];
        if (inside !== undefined) marks--, (items[i] = make(inside));
      }
    }
    for (const name of typeof first === "object" ? namesOf(first) : []) {
      for (let i = first[name]?.[tag] === undefined ? items.length : 0; i < items.length; i++) {
        const inside = items[i]?.[name]?.[tag];
        if (inside !== undefined) marks--, (items[i][name] = make(inside));
      }
    }
  }
  return marks ? revive(items, false) : items;
}

// For each form of text: how it is read, and the code that makes a value of one of its items.
const FORMS = {
  tagged: { read: loadTagged, value: same },
  typed: { read: (text) => load(text, true), value: same },
  dates: { read: (text) => parseJson(text), value: KINDS.date.value },
  ids: { read: (text) => text.split(","), value: KINDS.id.value },
};

entryPoints.loadDocuments = (form, text, marks) => {
  enterStage("map");
  useDocuments(FORMS[form].read(text, marks));
};

function useDocuments(all) {
  [documents, documentCount, documentAt] = [all, all.length, (at) => all[at]];
}

/**
 * For a map that emits `this` unchanged: documents of which only these fields are made ready.
 * `pack` takes the line for such a document, so that only the worker that reduces it loads it all.
 */
entryPoints.loadLines = (namesText, text) => {
  enterStage("map");
  const [names, lines] = [parseJson(namesText), text.split("\n")];
  documentCount = lines.length;
  documentAt = (at) => {
    const document = (unloaded.document = parseJson((unloaded.text = lines[at])));
    for (let i = 0; i < names.length; i++) {
      const value = document[names[i]];
      if (typeof value === "object") document[names[i]] = revive(value, true);
    }
    return document;
  };
};

const assemblers = new Map();

/** Documents of just some fields, from these positions of their columns, or from all. */
entryPoints.loadColumns = (fieldsText, count, positionsText, kind, ...texts) => {
  enterStage("map");
  const fields = parseJson(fieldsText);
  if (!assemblers.has(fieldsText)) assemblers.set(fieldsText, assemblerOf(fields, kind));
  const columns = fields.map(([, form], i) => FORMS[form].read(texts[2 * i], texts[2 * i + 1]));
  const make = assemblers.get(fieldsText)(parseJson(positionsText), ...columns);
  wholeDocuments = null;
  if (kind === "reused") [documentCount, documentAt] = [count, make];
  else {
    const all = [];
    for (let at = 0; at < count; at++) all.push(make(at));
    useDocuments(all);
  }
};

/** Code made for these fields is several times faster than a loop over them. */
function assemblerOf(fields, kind) {
  const values = fields.map(([name, form], i) => [name, FORMS[form].value(`column${i}[at]`)]);
  const members = values.map(([name, value]) => `${toJson(name)}: ${value}`);
  const body = {
    new: `return {${members}}`,
    partial: `return {__proto__: otherFields, ${members}}`,
    sparse: `let made = {}, value; ${values.map(([name, value]) => `if ((value = ${value}) !== undefined) made${memberCode(name)} = value;`).join("")} return made`,
    reused: `${values.map(([name, value]) => `document${memberCode(name)} = ${value};`).join("")} wrappers.all = null; return document`,
  };
  const code = `(positions, ${fields.map((_, i) => `column${i}`)}) => (at) => { if (positions) at = positions[at]; ${body[kind]}; }`;
  return generated(code, { otherFields, wrappers, document: {} });
}

// A map that computes names may ask for a field that was not loaded. It then gets that from the
// whole document, and Python adds the name to those that it reads for later batches.
let wholeDocuments = null;
const namesAskedFor = new Set();

function wholeOf(document, name) {
  if (!wholeDocuments) {
    const [form, text, marks] = host("wholeDocuments");
    wholeDocuments = new Map(FORMS[form].read(text, marks).map((whole, at) => [documents[at], whole]));
  }
  namesAskedFor.add(name);
  return wholeDocuments.get(document);
}

const otherFields = new Proxy({ __proto__: null }, {
  get(target, name, document) {
    if (typeof name !== "string") return undefined;
    const whole = wholeOf(document, name);
    if (Object.hasOwn(whole, name)) {
      defineProperty(document, name, Object.getOwnPropertyDescriptor(whole, name));
      wrappers.all = null;
    }
    return whole[name];
  },
  set: (target, name, value, document) => Reflect.set(wholeOf(document, name), name, value),
});

entryPoints.takeNamesAskedFor = () => {
  const text = toJson([...namesAskedFor]);
  namesAskedFor.clear();
  return text;
};
