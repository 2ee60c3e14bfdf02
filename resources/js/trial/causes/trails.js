// Trails: the records of where values came from. Only a value that can be odd, or can make one odd,
// has a trail: text, zero, null, undefined, NaN and the infinities. An object is known by identity.
//
// A trail has the `value`, and the `site` in the code (with an `operand` of it, perhaps), the `stage`
// and the document's `position` where it started. It may also have:
//   place     where in a function's input the value was read
//   name      the property that was read, with its `owner`, and the trail of the name, `via`
//   inputs    the operands of the operation that made the value odd, and the culprit's trail, `cause`
//   first     the value as it started, where it has since been carried into another
//   flaw      for text: "glued", "marked" or "name", if an operation was seen to spoil it
//   isBuilt   for text: that the code puts it together on purpose
// A trail that a write left behind is told from a true one by its value.

const storedTrails = new WeakMap(); // For each object, the trails of its parts. An array's are an array.
const dateTrails = new WeakMap(); // For invalid dates.
const places = new WeakMap(); // A place has a `parent` place and its `name` there, or else a `source`.

const LITERAL = {}; // Stands for the trail of any string literal.
const NAME_MARK = "\0"; // The trail of a field's odd name is stored under the name with this before it.
const LONGEST_COMPARED = 200;

const isObject = (value) => typeof value === "object" && value !== null;
const isInvalidDate = (value) => value instanceof NativeDate && Number.isNaN(getTime.call(value));

function isOrdinary(value) {
  const type = typeof value;
  return type === "number" ? value !== 0 && value - value === 0 : type === "boolean" || type === "function";
}

function isTrailOf(trail, value) {
  if (!trail) return false;
  const isLong = typeof value === "string" && value.length > LONGEST_COMPARED;
  return isLong ? trail.value?.length === value.length : trail !== LITERAL && Object.is(trail.value, value);
}

const newTrail = (site, value, operand) => ({ value, site, operand, stage, position: currentCall.position });

/** The trail that was given, if it is the value's; or else one that starts here. */
function trailAt(site, value, given, operand) {
  if (isObject(value)) {
    const known = dateTrails.get(value);
    if (known) return known;
  } else if (isTrailOf(given, value) && given.site !== undefined) return given;
  const trail = newTrail(site, value, operand);
  if (isObject(value)) trail.place = places.get(value);
  else if (given === LITERAL) trail.isBuilt = trail.isLiteral = true;
  else if (isTrailOf(given, value)) trail.place = given.place;
  return trail;
}

/** The same trail, for a value that the odd one has passed into. */
function carried(trail, value) {
  return Object.is(trail.value, value) ? trail : { first: trail.value, ...trail, value };
}

/** The trail of a part of an object, if one is known. It has no site if the part was never read. */
function trailIn(owner, name, value) {
  if (isObject(value)) return dateTrails.get(value) ?? { value, place: places.get(value) };
  const stored = storedTrails.get(owner)?.[name];
  if (isTrailOf(stored, value)) return stored;
  const parent = places.get(owner);
  // An array's items have their trails from the start, since they may move.
  return parent && (!isArray(owner) || value === undefined) ? { value, place: { parent, name } } : undefined;
}

function trailsOf(owner) {
  let trails = storedTrails.get(owner);
  if (!trails) storedTrails.set(owner, (trails = isArray(owner) ? [] : { __proto__: null }));
  return trails;
}

function needsTrail(value) {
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
      else if (isNew && !isOrdinary(item)) trailsOf(value)[name] ??= { value: item, place: { parent: place, name } };
    }
  } else if (value[STORED] === undefined) {
    for (const name in value) if (typeof value[name] === "object") setPlaces(value[name], { parent: place, name });
  }
}

/** Gives a snapshot the trails and places of its original. */
function copyTrails(original, copy) {
  if (!isObject(original) || !isObject(copy)) return copy;
  const trails = storedTrails.get(original);
  if (trails) storedTrails.set(copy, isArray(trails) ? trails.slice() : { __proto__: null, ...trails });
  if (places.has(original)) places.set(copy, places.get(original));
  if (isInvalidDate(original) || dateTrails.has(original)) {
    dateTrails.set(copy, dateTrails.get(original) ?? { value: original, place: places.get(original) });
  }
  if (isPlain(copy)) for (const name of namesOf(copy)) copyTrails(original[name], copy[name]);
  return copy;
}

/** A place's `root`, which has its source, and the `path` from there. */
function routeTo(place) {
  const path = [];
  let root = place;
  for (; root.parent; root = root.parent) path.unshift(root.name);
  return { root, path };
}
