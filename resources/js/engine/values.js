// Comparing emitted keys and copying emitted values, both as BSON would.

function asPrimitive(key) {
  if (typeof key === "string") return key.toWellFormed();
  if (typeof key === "number" || typeof key === "boolean") return key;
  if (key === undefined || key === null) return null;
  if (key[STORED] === undefined) return undefined;
  if (key instanceof NumberInt) return key.valueOf();
  if (key instanceof NumberLong) {
    const number = Number(digitsOf(key));
    const isExact = Number.isSafeInteger(number) || BigInt(number) === BigInt(digitsOf(key));
    return isExact ? number : undefined;
  }
  if (key instanceof NumberDecimal) {
    const [text, isExact] = host("decimalIdentity", digitsOf(key));
    return isExact ? Number(text) : undefined;
  }
  return undefined;
}

/** Text that two keys share exactly when BSON finds them equal. */
function identityOf(key, depth) {
  if (typeof key === "string") return key.length + '"' + key.toWellFormed();
  if (typeof key === "number") return key + ";";
  if (typeof key !== "object" || key === null || key[STORED] !== undefined) {
    const primitive = asPrimitive(key);
    if (primitive !== undefined) return primitive + ";";
    if (key instanceof NumberLong) return `#${digitsOf(key)};`;
    if (key instanceof NumberDecimal) return `#${host("decimalIdentity", digitsOf(key))[0]};`;
    return "@" + store(key);
  }
  if (depth >= MAX_DEPTH) throw tooDeep();
  if (key.constructor !== Object) {
    if (isArray(key)) {
      let items = "[";
      for (let i = 0; i < key.length; i++) items += identityOf(key[i], depth + 1);
      return items + "]";
    }
    if (key instanceof Date || key instanceof RegExp) return "@" + store(key);
    refuseCollections(key);
  }
  const names = namesOf(key);
  let identity = "{" + names.length;
  for (let i = 0; i < names.length; i++) {
    identity += ":" + names[i] + "\0" + identityOf(key[names[i]], depth + 1);
  }
  return identity;
}

/** A copy of a value, as it would come back from BSON. Map may go on to change the original. */
function snapshot(value, depth) {
  if (typeof value !== "object") {
    if (typeof value === "string" || typeof value === "boolean") return value;
    return typeof value === "number" || value === undefined ? value : load(store(value), false);
  }
  if (value === null) return null;
  if (depth >= MAX_DEPTH) throw tooDeep();
  if (value.constructor !== Object) {
    if (isArray(value)) return snapshotOfArray(value, depth);
    if (value instanceof NativeDate && value[STORED] === undefined) return new NativeDate(value.getTime() || 0);
    if (!isPlain(value)) {
      if (value instanceof NumberInt) return value.valueOf();
      if (value instanceof NumberLong) return longFrom(value[STORED]);
      return value instanceof ObjectId ? objectIdFrom(value[STORED]) : load(store(value), false);
    }
    refuseCollections(value);
  }
  let ints = otherTyped.get(value);
  const copy = inStoredOrder.has(value) ? objectOf(Object.entries(value)) : { ...value };
  const names = namesOf(copy);
  for (let i = 0; i < names.length; i++) {
    const item = copy[names[i]];
    if (typeof item !== "number" && typeof item !== "string") {
      if (item instanceof NumberInt) ints = [...(ints ?? []), names[i]];
      copy[names[i]] = snapshot(item, depth + 1);
    }
  }
  if (copy.$ref !== undefined) markReference(copy);
  if (ints !== undefined) otherTyped.set(copy, ints.filter((name) => copy[name] === (copy[name] | 0)));
  return copy;
}

function snapshotOfArray(items, depth) {
  const copy = [];
  for (let i = 0; i < items.length; i++) {
    const item = items[i];
    copy.push(typeof item === "number" || typeof item === "string" ? item : snapshot(item, depth + 1));
  }
  return copy;
}
