// MongoDB hands a job wrappers of BSON, which show as "[object BSON]" when added to text. That is
// rare, so the objects of the current call are only looked for once one of them is asked.

// Whoever calls a job's function sets these: to the document or the values, and to the key.
let given, givenKey;
let wrappers = null;

function isWrapper(object) {
  if (!wrappers || wrappers.given !== given || wrappers.givenKey !== givenKey) {
    const all = new Set([given, givenKey]);
    for (const each of all) if (isPlain(each)) for (const name in each) all.add(each[name]);
    wrappers = { given, givenKey, all };
  }
  return wrappers.all.has(object);
}

defineProperty(Object.prototype, Symbol.toStringTag, {
  configurable: true,
  get() {
    return Object.getPrototypeOf(this) === Object.prototype && isWrapper(this) ? "BSON" : undefined;
  },
  set(value) {
    defineProperty(this, Symbol.toStringTag, { value, writable: true, configurable: true });
  },
});
