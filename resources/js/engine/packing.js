// Values packed as a flat list of tokens, which JSON can carry. Unpacking gives what `snapshot` does.
// Such lists are quicker to make and to send than copies, and give the garbage collector no work.
//
// Text, a boolean or null is its own token. Any other value is a number, its tag, and then its parts.

const [NUMBER, DATE, OBJECT_ID, LONG, ARRAY, OBJECT, STORED_TEXT, UNDEFINED, AGAIN, FIRST_LAYOUT] = Array(10).keys();

const cursor = { at: 0 }; // The next token to unpack.
const unloaded = { document: undefined, text: "" }; // The current one, if its text stands for it.

function pack(value, tokens, depth) {
  if (typeof value === "object") {
    if (value === null) return tokens.push(null);
    if (depth >= MAX_DEPTH) throw tooDeep();
    if (value === unloaded.document) return tokens.push(STORED_TEXT, unloaded.text);
    if (value.constructor === Object) return packObject(value, tokens, depth);
    if (isArray(value)) return packArray(value, tokens, depth);
    if (value instanceof ObjectId) return tokens.push(OBJECT_ID, value[STORED]);
    if (value instanceof NumberInt) return tokens.push(NUMBER, value.valueOf());
    if (value instanceof NativeDate && value[STORED] === undefined) return tokens.push(DATE, value.getTime() || 0);
    if (value instanceof NumberLong) return tokens.push(LONG, value[STORED]);
    if (isPlain(value)) return refuseCollections(value), packObject(value, tokens, depth);
  } else if (typeof value === "number") {
    if (value - value === 0 && (value || 1 / value > 0)) return tokens.push(NUMBER, value);
  } else if (typeof value === "string" || typeof value === "boolean") return tokens.push(value);
  else if (value === undefined) return tokens.push(UNDEFINED);
  return packAsText(value, tokens, depth);
}

const packAsText = (value, tokens, depth) => tokens.push(STORED_TEXT, store(snapshot(value, depth), true, depth));

function packArray(items, tokens, depth) {
  const count = items.length;
  tokens.push(ARRAY, count);
  for (let i = 0; i < count; i++) {
    const item = items[i];
    if (typeof item === "string") tokens.push(item);
    else pack(item, tokens, depth + 1);
  }
}

function packObject(object, tokens, depth) {
  if (inStoredOrder.has(object)) return packAsText(object, tokens, depth);
  const names = namesOf(object);
  let integers = otherTyped.get(object);
  if (packersByLastName.get(names[names.length - 1])?.(object, names, integers, tokens, depth)) return;
  const isUnusual = names[0] === "$ref" || names.includes("__proto__") || object[STORED] !== undefined;
  if (isUnusual) return packAsText(object, tokens, depth);
  if (packByLayout(object, names, integers, tokens, depth)) return;
  tokens.push(OBJECT, names.length);
  for (let i = 0; i < names.length; i++) {
    const item = object[names[i]];
    if (item instanceof NumberInt) integers = [...(integers ?? []), names[i]];
    tokens.push(names[i]);
    pack(item, tokens, depth + 1);
  }
  tokens.push(integers ?? null);
}

function packAll(values) {
  const tokens = [];
  for (let i = 0; i < values.length; i++) pack(values[i], tokens, 0);
  return tokens;
}

// By tag. Layouts add theirs.
const unpackers = [
  (tokens) => tokens[cursor.at++],
  (tokens) => new NativeDate(tokens[cursor.at++]),
  (tokens) => objectIdFrom(tokens[cursor.at++]),
  (tokens) => longFrom(tokens[cursor.at++]),
  unpackArray,
  unpackObject,
  (tokens) => load(tokens[cursor.at++], true),
  () => undefined,
  unpackAgain,
];

function unpack(tokens) {
  const token = tokens[cursor.at++];
  return typeof token === "number" ? unpackers[token](tokens) : token;
}

/** A second copy of the value that starts so many tokens back, as in `{least: v, most: v}`. */
function unpackAgain(tokens) {
  const next = cursor.at + 1;
  cursor.at -= 1 + tokens[cursor.at];
  const value = unpack(tokens);
  cursor.at = next;
  return value;
}

function unpackArray(tokens) {
  const count = tokens[cursor.at++];
  if (count === 1) return [unpack(tokens)];
  const items = [];
  for (let i = 0; i < count; i++) items.push(unpack(tokens));
  return items;
}

function unpackObject(tokens) {
  const object = {};
  for (let left = tokens[cursor.at++]; left > 0; left--) {
    const name = tokens[cursor.at++];
    object[name] = unpack(tokens);
  }
  const integers = tokens[cursor.at++];
  if (integers) otherTyped.set(object, integers.filter((name) => object[name] === (object[name] | 0)));
  return object;
}

/** Adds the values to `values`. With `ranks`, each follows a number, which is added to those. */
function unpackInto(values, tokens, ranks) {
  const end = tokens.length;
  for (let at = 0; at < end; ) {
    if (ranks) ranks.push(tokens[at++]);
    const token = tokens[at++];
    if (token === NUMBER) values.push(tokens[at++]);
    else if (typeof token !== "number") values.push(token);
    else {
      cursor.at = at;
      values.push(unpackers[token](tokens));
      at = cursor.at;
    }
  }
  return values;
}
