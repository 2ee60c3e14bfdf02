// Layouts: code made to pack and unpack objects with certain fields, several times faster than a loop.
// An object of a layout is its tag and then the fields' values, without their names.

const SIGHTINGS_FOR_A_LAYOUT = 8;
const MOST_LAYOUTS = 512;
const MOST_SIGNATURES = 4096;
const MOST_FIELDS = 64;

const layouts = []; // Those made here, each as its tag, its names, their kinds and its integers' names.
const bySignature = new Map();
const layoutsByLastName = new Map(); // The packer to try first.
const layoutTags = { next: FIRST_LAYOUT, step: 1 }; // No two workers of a run use the same tag.

// What a field may hold, as code: the test of a value, its one token, and the value of that token.
const same = (x) => x;
const KINDS = {
  text: { holds: (x) => `typeof ${x} === "string"` },
  number: { holds: (x) => `typeof ${x} === "number" && ${x} - ${x} === 0 && (${x} || 1 / ${x} > 0)` },
  boolean: { holds: (x) => `typeof ${x} === "boolean"` },
  date: {
    holds: (x) => `${x} instanceof NativeDate && ${x}[STORED] === undefined`,
    token: (x) => `${x}.getTime() || 0`,
    value: (token) => `new NativeDate(${token})`,
  },
  id: { holds: (x) => `${x} instanceof ObjectId`, token: (x) => `${x}[STORED]`, value: (token) => `objectIdFrom(${token})` },
  NumberInt: { holds: (x) => `${x} instanceof NumberInt`, token: (x) => `${x}.valueOf()` },
  integer: { holds: (x) => `typeof ${x} === "number" && ${x} === (${x} | 0) && (${x} || 1 / ${x} > 0)` },
  any: { holds: (x) => `!(${x} instanceof NumberInt)` }, // These follow the others, each with its tags.
};

function generated(code, parts = {}) {
  const all = { NativeDate, ObjectId, NumberInt, STORED, objectIdFrom, otherTyped, cursor, pack, unpack, ...parts };
  return Function(...namesOf(all), `"use strict"; return ${code}`)(...Object.values(all));
}

let kindOf = (value) => {
  const tests = Object.entries(KINDS).map(([kind, { holds }]) => `${holds("x")} ? "${kind}" :`);
  return (kindOf = generated(`(x) => ${tests.join("")} null`))(value);
};

/** Packs an object, if it fits the layout for its names. A field that varies turns to "any". */
function packByLayout(object, names, integers, tokens, depth) {
  if (names.length > MOST_FIELDS) return false;
  const signature = integers ? toJson([names, integers]) : names.join();
  const known = bySignature.get(signature);
  if (!known) {
    if (bySignature.size < MOST_SIGNATURES) bySignature.set(signature, { misses: 1 });
    return false;
  }
  if (known.packer?.(object, names, integers, tokens, depth)) {
    layoutsByLastName.set(names[names.length - 1], known.packer);
    return true;
  }
  if (++known.misses % SIGHTINGS_FOR_A_LAYOUT || layouts.length >= MOST_LAYOUTS) return false;
  const kinds = names.map((name, i) => {
    const kind = integers?.includes(name) ? "integer" : kindOf(object[name]);
    return known.kinds && known.kinds[i] !== kind ? "any" : kind;
  });
  if (integers?.some((name) => kinds[names.indexOf(name)] !== "integer") || `${kinds}` === `${known.kinds}`) return false;
  const layout = [layoutTags.next, names, (known.kinds = kinds), integers];
  layoutTags.next += layoutTags.step;
  layouts.push(layout);
  known.packer = packerOf(layout);
  learnLayout(layout);
  return false;
}

/** A function that packs an object and returns true, if the object has this layout. */
function packerOf([tag, names, kinds, integers]) {
  const isList = (list, items) =>
    items ? [`${list}?.length === ${items.length}`, ...items.map((item, i) => `${list}[${i}] === ${toJson(item)}`)] : [`!${list}`];
  const fields = kinds.map((kind, i) => ({ kind, x: `x${i}`, token: same, ...KINDS[kind] }));
  const tokens = fields.filter(({ kind }) => kind !== "any").map(({ x, token }) => token(x));
  return generated(`(object, names, integers, tokens, depth) => {
    if (!(${[...isList("names", names), ...isList("integers", integers)].join("&&")})) return false;
    ${names.map((name, i) => `var x${i} = object[${toJson(name)}];`).join("")}
    if (!(${[`depth < ${MAX_DEPTH - 1}`, "object[STORED] === undefined", ...fields.map(({ x, holds }) => holds(x))].join("&&")})) return false;
    tokens.push(${[tag, ...tokens]});
    ${fields.map(({ kind, x }) => (kind === "any" ? `pack(${x}, tokens, depth + 1);` : "")).join("")}
    return true;
  }`);
}

function learnLayout([tag, names, kinds, typed]) {
  let count = 0;
  const fields = kinds.map((kind, i) => {
    const { value = same } = KINDS[kind];
    return `${toJson(names[i])}: ${kind === "any" ? "unpack(tokens)" : value(`tokens[at + ${count++}]`)}`;
  });
  const integers = [...(typed ?? []), ...names.filter((name, i) => kinds[i] === "NumberInt")];
  const code = `(tokens) => {
    var at = cursor.at;
    cursor.at = at + ${count};
    var object = {${fields}};
    ${typed || integers.length ? "otherTyped.set(object, integers);" : ""}
    return object;
  }`;
  while (unpackers.length < tag) unpackers.push(undefined); // An array with holes is slow.
  unpackers[tag] ??= generated(code, { integers });
}

entryPoints.shareLayoutTags = (share, workers) => void Object.assign(layoutTags, { next: FIRST_LAYOUT + share, step: workers });
entryPoints.layouts = () => toJson(layouts);
entryPoints.learnLayouts = (text) => parseJson(text).forEach(learnLayout);
