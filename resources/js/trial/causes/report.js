// Following the suspects' trails back into map, and telling Python of those that are odd.

// Text that is odd even where a document holds it: "[object Object]", "NaN%" or "undefined-3".
const PLAINLY_ODD = /\[object \w+\]|^[^A-Za-z]*((undefined|NaN|Invalid Date)[^A-Za-z]*)+$/;

/** The emits that a trail leads to. */
function emitPlacesOn(trail) {
  if (!trail) return [];
  const root = trail.place && routeTo(trail.place).root;
  return [...(root?.identity === undefined ? [] : [root]), ...emitPlacesOn(trail.cause), ...emitPlacesOn(trail.via)];
}

const startOf = (trail) => ("first" in trail ? trail.first : trail.value);

/** The trail within map of a value that reduce was given, if map has emitted the same again. */
function emittedTrail(trail) {
  const { root, path } = routeTo(trail.place);
  const found = trackedEmits.get(`${root.position} ${root.identity}`)?.[root.ordinal];
  if (!found) return undefined;
  const names = [root.source, ...path];
  const name = names.pop();
  const owner = names.reduce((within, step) => within?.[step], found.emitted);
  if (!isObject(owner)) return undefined;
  const isName = `${name}`.startsWith(NAME_MARK);
  const [value, given] = [isName ? name.slice(1) : owner[name], startOf(trail)];
  if (isObject(given) ? !isObject(value) : !Object.is(value, given)) return undefined;
  const known = trailIn(owner, name, value);
  if (known?.site !== undefined) return known;
  const operand = root.source === "key" ? 1 : 2;
  const missing = isName || name in owner ? {} : { name, owner };
  return { value, site: found.site, operand, stage: "map", position: root.position, place: known?.place, isWithin: path.length > 0, ...missing };
}

/** A trail and all that led to it, the earliest last. */
function chainOf(trail) {
  const chain = [];
  for (let at = trail; at; at = at.cause ?? (at.place && emittedTrail(at))) chain.push(at);
  return chain;
}

/** The kind of odd value that a suspect is, if it is one. */
function confirmedKind({ value, kind, path, isCertain }, chain) {
  const flaws = chain.map((trail) => trail.flaw).filter(Boolean);
  if (kind === "null-key") return value === undefined ? "undefined" : "null";
  if (kind === "invalid-date") return chain.some((trail) => isInvalidDate(trail.value)) ? kind : undefined;
  if (typeof value !== "string") return kind;
  if (kind === "odd-text") {
    const isMeant = (chain.at(-1)?.isLiteral || chain.at(-1)?.isMeant) && !flaws.length;
    if (matches(/\[object \w+\]/, value)) return isMeant ? "type-name" : "object-text";
    const isPlainlyOdd = !isMeant && matches(PLAINLY_ODD, chain.length ? `${startOf(chain.at(-1))}` : value);
    return isCertain || flaws.length || isPlainlyOdd ? kind : undefined;
  }
  // Two texts are often joined on purpose to make a key.
  const isJoinedKey = path[0] === "_id" && chain.some((trail) => trail.inputs?.every((input) => typeof input === "string"));
  return isCertain || (flaws.length && !isJoinedKey) ? kind : undefined;
}

/** A value as the shell would show it, cut short. */
function valueText(value) {
  if (isInvalidDate(value)) return "an invalid date";
  const isText = typeof value === "string";
  const text = isText ? toJson(value.slice(0, 41)) : isObject(value) ? outcomeOfAction(() => tojsononeline(value).replace(/\s+/g, " ")).value : String(value);
  return (text?.length > 42 ? `${text.slice(0, 40)}…${isText ? '"' : ""}` : (text ?? "an object")).toWellFormed();
}

function linkOf(trail) {
  const { root, path } = trail.place ? routeTo(trail.place) : {};
  const [value, isRead] = [startOf(trail), "owner" in trail];
  return {
    site: trail.site,
    operand: trail.operand,
    is_within: trail.isWithin,
    stage: trail.stage,
    position: trail.stage === "map" ? trail.position : root?.position,
    value: valueText(value),
    type: isInvalidDate(value) ? "invalid-date" : isArray(value) ? "array" : value === null ? "null" : typeof value,
    is_odd: Boolean(trail.flaw) || (typeof value === "string" ? hasOddWord(value) : !isObject(value) && spoilsText(value)) || isInvalidDate(value),
    inputs: trail.inputs?.map(valueText),
    blamed: trail.blamed,
    flaw: trail.flaw,
    source: root?.source,
    path: path?.map((name) => String(name).replace(NAME_MARK, "")),
    name: isRead ? valueText(trail.name) : undefined,
    is_missing: isRead && isObject(trail.owner) && !(trail.name in trail.owner),
    owner: isRead && !isObject(trail.owner) ? valueText(trail.owner) : undefined,
    via: trail.via && linkOf(chainOf(trail.via).at(-1)),
  };
}

/** For each odd value: its row's key, its path, its kind, and its trail if it was followed. */
entryPoints.oddValues = () => {
  const [counts, found] = [new Map(), []];
  let describedCount = 0;
  for (const suspect of suspects) {
    const chain = chainOf(suspect.trail);
    const kind = confirmedKind(suspect, chain);
    if (!kind) continue;
    const count = counts.set(suspect.column, (counts.get(suspect.column) ?? 0) + 1).get(suspect.column);
    const isDescribed = chain.length && count <= MOST_OF_A_KIND && describedCount++ < MOST_FOLLOWED;
    const { group, path } = suspect;
    found.push([group.keyText, path.map(String), kind, isDescribed ? chain.map(linkOf) : []]);
  }
  return toJson(found);
};
