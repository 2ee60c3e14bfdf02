// Layouts: code made to pack and unpack values of one shape, several times faster than a loop.
// Such a value is the layout's tag and then its leaves, without any names.
//
// A shape is null for a leaf, or else an object's names (null for an array) and its parts' shapes.

const SIGHTINGS_FOR_A_LAYOUT = 8;
const MOST_LAYOUTS = 512;
const MOST_SIGNATURES = 4096;
const MOST_FIELDS = 64;

const layouts = []; // Those made here, each with its `tag`, its `shape` and the `kinds` of its leaves.
const layoutTags = { next: FIRST_LAYOUT, step: 1 }; // No two workers of a run use the same tag.

// What a leaf may hold, as code: the test of a value, its one token, and the value of that token.
const same = (x) => x;
const KINDS = {
  text: { holds: (x) => `typeof ${x} === "string"` },
  number: { holds: (x) => `typeof ${x} === "number" && (${x} ? ${x} - ${x} === 0 : 1 / ${x} > 0)` },
  boolean: { holds: (x) => `typeof ${x} === "boolean"` },
  date: {
    holds: (x) => `${x} instanceof NativeDate && ${x}[STORED] === undefined`,
    token: (x) => `${x}.getTime() || 0`,
    value: (token) => `new NativeDate(${token})`,
  },
  id: {
    holds: (x) => `${x} instanceof ObjectId`,
    token: (x) => `${x}[STORED]`,
    value: (token) => `{ __proto__: ObjectId.prototype, [STORED]: ${token} }`,
  },
  NumberInt: { holds: (x) => `${x} instanceof NumberInt`, token: (x) => `+${x}[STORED]`, isInteger: true },
  any: { holds: (x) => `!(${x} instanceof NumberInt)` }, // These follow the others, each with its tags.
  // A field of a stored object that was an int32.
  integer: { holds: (x) => `typeof ${x} === "number" && (${x} ? ${x} === (${x} | 0) : 1 / ${x} > 0)`, isInteger: true },
};

function generated(code, parts = {}) {
  const all = { Array, Map, Math, Number, Object, String, NativeDate, ObjectId, NumberInt, STORED, cursor, pack, unpack, withIntegers, ...parts };
  return Function(...namesOf(all), `"use strict"; return ${code}`)(...Object.values(all));
}

const withIntegers = (object, names) => (otherTyped.set(object, names), object);
const kindOf = generated(`(x) => ${Object.entries(KINDS).map(([kind, { holds }]) => `${holds("x")} ? "${kind}" :`).join("")} null`);

/** The code that follows an object's, for a member. QuickJS is quicker with a dot than with brackets. */
const memberCode = (name) => (matchOf(/^[a-z_]\w*$/i, name) ? `.${name}` : `[${toJson(name)}]`);

/** Code that tests whether the variable `list` holds just these texts. */
const areItems = (list, texts) => [`${list}.length === ${texts.length}`, ...texts.map((text, i) => `${list}[${i}] === ${toJson(text)}`)].join("&&");

/** How deep each leaf lies. */
const depthsIn = (shape, depth = 0) => (shape ? shape[1].flatMap((part) => depthsIn(part, depth + 1)) : [depth]);

/** The code of a value with these leaves. `around` may wrap an object's, given where its leaves are. */
function literalOf(whole, leaves, around = same) {
  let next = 0;
  return (function codeOf(shape) {
    if (!shape) return leaves[next++];
    const [names, parts] = shape;
    const leafNumbers = [];
    const items = parts.map((part) => (leafNumbers.push(part ? -1 : next), codeOf(part)));
    return names ? around(`{${names.map((name, i) => `${toJson(name)}: ${items[i]}`)}}`, names, leafNumbers) : `[${items}]`;
  })(whole);
}

/** A layout in which a leaf that differs from the earlier one's holds anything, unless that is the same. */
function widerLayout(earlier, shape, seen) {
  const kinds = seen.map((kind, i) => (earlier && earlier.kinds[i] !== kind ? "any" : kind));
  if (layouts.length >= MOST_LAYOUTS || `${kinds}` === `${earlier?.kinds}`) return null;
  const layout = { tag: layoutTags.next, shape, kinds };
  layoutTags.next += layoutTags.step;
  layouts.push(layout);
  learnLayout(layout);
  return layout;
}

/** For leaves in the variables x0, x1 and so on: whether they fit, and the statements that pack them. */
function packingCode({ tag, shape, kinds }, tokens, depth) {
  const leaves = depthsIn(shape).map((below, i) => ({ x: `x${i}`, below, isAny: kinds[i] === "any", token: same, ...KINDS[kinds[i]] }));
  const own = leaves.filter(({ isAny }) => !isAny).map(({ x, token }) => token(x));
  const others = leaves.filter(({ isAny }) => isAny).map(({ x, below }, i, all) => {
    const packing = `{ ${i + 1 < all.length ? `var start = ${tokens}.length;` : ""} pack(${x}, ${tokens}, ${depth} + ${below}); }`;
    if (all[i - 1]?.below !== below) return packing;
    return `if (${x} === ${all[i - 1].x} && typeof ${x} === "object") ${tokens}.push(${AGAIN}, ${tokens}.length - start); else ${packing}`;
  });
  return {
    test: ["true", ...leaves.map(({ x, holds }) => holds(x))].join("&&"),
    pushes: `${tokens}.push(${[tag, ...own]}); ${others.join("")}`,
  };
}

function learnLayout({ tag, shape, kinds }) {
  let count = 0;
  const leaves = kinds.map((kind) => (kind === "any" ? "unpack(tokens)" : (KINDS[kind].value ?? same)(`tokens[at + ${count++}]`)));
  const lists = [];
  const value = literalOf(shape, leaves, (object, names, leafNumbers) => {
    const integers = names.filter((name, i) => KINDS[kinds[leafNumbers[i]]]?.isInteger);
    return integers.length ? `withIntegers(${object}, lists[${lists.push(integers) - 1}])` : object;
  });
  while (unpackers.length < tag) unpackers.push(undefined); // An array with holes is slow.
  unpackers[tag] ??= generated(`(tokens) => { var at = cursor.at; cursor.at = at + ${count}; return ${value}; }`, { lists });
}

entryPoints.shareLayoutTags = (share, workers) => void Object.assign(layoutTags, { next: FIRST_LAYOUT + share, step: workers });
entryPoints.layouts = () => toJson(layouts);
entryPoints.learnLayouts = (text) => parseJson(text).forEach(learnLayout);

// Layouts for objects that are already made, found by their names.
const bySignature = new Map();
const packersByLastName = new Map(); // The one to try first.

/** Packs an object and returns true, if it fits the layout for its names. */
function packByLayout(object, names, integers, tokens, depth) {
  if (names.length > MOST_FIELDS) return false;
  const signature = integers ? `${names}:${integers}` : `${names}`;
  let known = bySignature.get(signature);
  if (!known) {
    if (bySignature.size >= MOST_SIGNATURES) return false;
    bySignature.set(signature, (known = { misses: 0 }));
  }
  if (known.packer?.(object, names, integers, tokens, depth)) {
    packersByLastName.set(names[names.length - 1], known.packer);
    return true;
  }
  if (++known.misses % SIGHTINGS_FOR_A_LAYOUT) return false;
  const kinds = names.map((name) => (integers?.includes(name) ? "integer" : kindOf(object[name])));
  const isAlike = !known.layout || toJson([names, integers]) === known.text; // A name may hold a comma.
  const layout = isAlike && widerLayout(known.layout, [names, names.map(() => null)], kinds);
  if (layout) Object.assign(known, { layout, text: toJson([names, integers]), packer: packerOf(layout, integers) });
  return false;
}

function packerOf(layout, integers) {
  const [names] = layout.shape;
  const { test, pushes } = packingCode(layout, "tokens", "depth");
  return generated(`(object, names, integers, tokens, depth) => {
    if (!(${areItems("names", names)} && ${integers ? `integers && ${areItems("integers", integers)}` : "!integers"})) return false;
    ${names.map((name, i) => `var x${i} = object${memberCode(name)};`).join("")}
    if (!(${test} && depth < ${MAX_DEPTH - 1} && object[STORED] === undefined)) return false;
    ${pushes}
    return true;
  }`);
}
