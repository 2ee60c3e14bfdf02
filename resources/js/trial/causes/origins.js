// Origins: the records of where values came from. Only a value that can be odd, or can make one odd,
// has an origin: text, zero, null, undefined, NaN and the infinities. An object is known by identity.
//
// An origin has the `value`, and the `site` in the code (with an `operand` of it, perhaps), the `stage`
// and the document's `position` where it started. It may also have:
//   place     where in a function's input the value was read
//   name      the property that was read, with its `owner`, and the origin of the name, `via`
//   inputs    the operands of the operation that made the value odd, and the culprit's origin, `cause`
//   first     the value as it started, where it has since been carried into another
//   flaw      for text: "glued", "marked" or "name", if an operation was seen to spoil it
//   isBuilt   for text: that the code puts it together on purpose
// An origin that a write left behind is told from a true one by its value.

const storedOrigins = new WeakMap(); // For each object, the origins of its parts. An array's are an array.
const dateOrigins = new WeakMap(); // For invalid dates.
const places = new WeakMap(); // A place has a `parent` place and its `name` there, or else a `source`.

const LITERAL = {}; // Stands for the origin of any string literal.
const NAME_MARK = "\0"; // The origin of a field's odd name is stored under the name with this before it.
const LONGEST_COMPARED = 200;

const isObject = (value) => typeof value === "object" && value !== null;
const isInvalidDate = (value) => value instanceof NativeDate && Number.isNaN(getTime.call(value));

function isOrdinary(value) {
  const type = typeof value;
  return type === "number" ? value !== 0 && value - value === 0 : type === "boolean" || type === "function";
}

function isOriginOf(origin, value) {
  if (!origin) return false;
  const isLong = typeof value === "string" && value.length > LONGEST_COMPARED;
  return isLong ? origin.value?.length === value.length : origin !== LITERAL && Object.is(origin.value, value);
}

const newOrigin = (site, value, operand) => ({ value, site, operand, stage, position: currentCall.position });

/** The origin that was given, if it is the value's; or else one that starts here. */
function originAt(site, value, given, operand) {
  if (isObject(value)) {
    const known = dateOrigins.get(value);
    if (known) return known;
  } else if (isOriginOf(given, value) && given.site !== undefined) return given;
  const origin = newOrigin(site, value, operand);
  if (isObject(value)) origin.place = places.get(value);
  else if (given === LITERAL) origin.isBuilt = origin.isLiteral = true;
  else if (isOriginOf(given, value)) origin.place = given.place;
  return origin;
}

/** The same origin, for a value that the odd one has passed into. */
function carried(origin, value) {
  return Object.is(origin.value, value) ? origin : { first: origin.value, ...origin, value };
}

/** The origin of a part of an object, if one is known. It has no site if the part was never read. */
function originIn(owner, name, value) {
  if (isObject(value)) return dateOrigins.get(value) ?? { value, place: places.get(value) };
  const stored = storedOrigins.get(owner)?.[name];
  if (isOriginOf(stored, value)) return stored;
  const parent = places.get(owner);
  // An array's items have their origins from the start, since they may move.
  return parent && (!isArray(owner) || value === undefined) ? { value, place: { parent, name } } : undefined;
}

function originsOf(owner) {
  let origins = storedOrigins.get(owner);
  if (!origins) storedOrigins.set(owner, (origins = isArray(owner) ? [] : { __proto__: null }));
  return origins;
}

function needsOrigin(value) {
  return typeof value === "number" ? value === 0 || value - value !== 0 : typeof value === "string" || value == null;
}

/** Gives a value and its parts their places, unless they have them. */
function setPlaces(value, place) {
  if (!isObject(value)) return;
  const isNew = !places.has(value);
  if (isNew) places.set(value, place);
  if (isArray(value)) {
    for (let name = 0; name < value.length; name++) {
      const item = value[name];
      if (isObject(item)) setPlaces(item, { parent: place, name });
      else if (isNew && !isOrdinary(item)) originsOf(value)[name] ??= { value: item, place: { parent: place, name } };
    }
  } else if (value[STORED] === undefined) {
    for (const name in value) if (typeof value[name] === "object") setPlaces(value[name], { parent: place, name });
  }
}

/** Gives a snapshot the origins and places of its original. */
function copyOrigins(original, copy) {
  if (!isObject(original) || !isObject(copy)) return copy;
  const origins = storedOrigins.get(original);
  if (origins) storedOrigins.set(copy, isArray(origins) ? origins.slice() : { __proto__: null, ...origins });
  if (places.has(original)) places.set(copy, places.get(original));
  if (isInvalidDate(original) || dateOrigins.has(original)) {
    dateOrigins.set(copy, dateOrigins.get(original) ?? { value: original, place: places.get(original) });
  }
  if (isPlain(copy)) for (const name of namesOf(copy)) copyOrigins(original[name], copy[name]);
  return copy;
}

/** A place's `root`, which has its source, and the `path` from there. */
function routeTo(place) {
  const path = [];
  let root = place;
  for (; root.parent; root = root.parent) path.unshift(root.name);
  return { root, path };
}
