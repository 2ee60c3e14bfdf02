// MongoDB hands a job wrappers of BSON, which show as "[object BSON]" when added to text. That is
// rare, so the objects of the current call are only looked for once one of them is asked.

const wrappers = { key: undefined, input: undefined, all: null };

function isWrapper(object) {
  const { key, input } = currentCall;
  if (!wrappers.all || wrappers.input !== input || wrappers.key !== key) {
    const all = new Set([input, key]);
    for (const each of all) if (isPlain(each)) for (const name in each) all.add(each[name]);
    Object.assign(wrappers, { key, input, all });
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
