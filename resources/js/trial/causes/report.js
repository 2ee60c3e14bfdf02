// Following the candidates' origins back into map, and telling Python of those that are odd.

// Text that is odd even where a document holds it: "[object Object]", "NaN%" or "undefined-3".
const PLAINLY_ODD = /\[object \w+\]|^[^A-Za-z]*((undefined|NaN|Invalid Date)[^A-Za-z]*)+$/;

/** The emits that an origin leads to. */
function emitPlacesOn(origin) {
  if (!origin) return [];
  const root = origin.place && routeTo(origin.place).root;
  return [...(root?.identity === undefined ? [] : [root]), ...emitPlacesOn(origin.cause), ...emitPlacesOn(origin.via)];
}

const startOf = (origin) => ("first" in origin ? origin.first : origin.value);

/** The origin within map of a value that reduce was given, if map has emitted the same again. */
function emittedOrigin(origin) {
  const { root, path } = routeTo(origin.place);
  const found = trackedEmits.get(`${root.position} ${root.identity}`)?.[root.ordinal];
  if (!found) return undefined;
  const names = [root.source, ...path];
  const name = names.pop();
  const owner = names.reduce((within, step) => within?.[step], found.emitted);
  if (!isObject(owner)) return undefined;
  const isName = `${name}`.startsWith(NAME_MARK);
  const [value, given] = [isName ? name.slice(1) : owner[name], startOf(origin)];
  if (isObject(given) ? !isObject(value) : !Object.is(value, given)) return undefined;
  const known = originIn(owner, name, value);
  if (known?.site !== undefined) return known;
  const operand = root.source === "key" ? 1 : 2;
  const missing = isName || name in owner ? {} : { name, owner };
  return { value, site: found.site, operand, stage: "map", position: root.position, place: known?.place, isWithin: path.length > 0, ...missing };
}

/** An origin and all that led to it, the earliest last. */
function chainOf(origin) {
  const chain = [];
  for (let at = origin; at; at = at.cause ?? (at.place && emittedOrigin(at))) chain.push(at);
  return chain;
}

/** The kind of odd value that a candidate is, if it is one. */
function confirmedKind({ value, kind, path, isCertain }, chain) {
  const flaws = chain.map((origin) => origin.flaw).filter(Boolean);
  if (kind === "null-key") return value === undefined ? "undefined" : "null";
  if (kind === "invalid-date") return chain.some((origin) => isInvalidDate(origin.value)) ? kind : undefined;
  if (typeof value !== "string") return kind;
  if (kind === "odd-text") {
    const isMeant = (chain.at(-1)?.isLiteral || chain.at(-1)?.isMeant) && !flaws.length;
    if (matches(/\[object \w+\]/, value)) return isMeant ? "type-name" : "object-text";
    const isPlainlyOdd = !isMeant && matches(PLAINLY_ODD, chain.length ? `${startOf(chain.at(-1))}` : value);
    return isCertain || flaws.length || isPlainlyOdd ? kind : undefined;
  }
  // Two texts are often joined on purpose to make a key.
  const isJoinedKey = path[0] === "_id" && chain.some((origin) => origin.inputs?.every((input) => typeof input === "string"));
  return isCertain || (flaws.length && !isJoinedKey) ? kind : undefined;
}

/** A value as the shell would show it, cut short. */
function valueText(value) {
  if (isInvalidDate(value)) return "an invalid date";
  const isText = typeof value === "string";
  const text = isText ? toJson(value.slice(0, 41)) : isObject(value) ? outcomeOfAction(() => tojsononeline(value).replace(/\s+/g, " ")).value : String(value);
  return (text?.length > 42 ? `${text.slice(0, 40)}…${isText ? '"' : ""}` : (text ?? "an object")).toWellFormed();
}

function linkOf(origin) {
  const { root, path } = origin.place ? routeTo(origin.place) : {};
  const [value, isRead] = [startOf(origin), "owner" in origin];
  return {
    site: origin.site,
    operand: origin.operand,
    is_within: origin.isWithin,
    stage: origin.stage,
    position: origin.stage === "map" ? origin.position : root?.position,
    value: valueText(value),
    type: isInvalidDate(value) ? "invalid-date" : isArray(value) ? "array" : value === null ? "null" : typeof value,
    is_odd: Boolean(origin.flaw) || (typeof value === "string" ? hasOddWord(value) : !isObject(value) && spoilsText(value)) || isInvalidDate(value),
    inputs: origin.inputs?.map(valueText),
    blamed: origin.blamed,
    flaw: origin.flaw,
    source: root?.source,
    path: path?.map((name) => String(name).replace(NAME_MARK, "")),
    name: isRead ? valueText(origin.name) : undefined,
    is_missing: isRead && isObject(origin.owner) && !(origin.name in origin.owner),
    owner: isRead && !isObject(origin.owner) ? valueText(origin.owner) : undefined,
    via: origin.via && linkOf(chainOf(origin.via).at(-1)),
  };
}

/** For each odd value: its row's key, its path, its kind, and its origin if it was followed. */
entryPoints.oddValues = () => {
  const [counts, found] = [new Map(), []];
  let describedCount = 0;
  for (const candidate of candidates) {
    const chain = chainOf(candidate.origin);
    const kind = confirmedKind(candidate, chain);
    if (!kind) continue;
    const count = counts.set(candidate.column, (counts.get(candidate.column) ?? 0) + 1).get(candidate.column);
    const isDescribed = chain.length && count <= MOST_OF_A_KIND && describedCount++ < MOST_FOLLOWED;
    const { group, path } = candidate;
    found.push([group.keyText, path.map(String), kind, isDescribed ? chain.map(linkOf) : []]);
  }
  return toJson(found);
};
