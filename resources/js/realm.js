// Notes the built-ins of a context in which nothing has run, and gives a function that restores them.
// It is evaluated alone. It leaves `Error.stackTraceLimit` to bridge.js, which sets that at each start,
// and it leaves promise jobs waiting, so it suits only a program that never runs those.
(() => {
  "use strict";
  const { ownKeys, getOwnPropertyDescriptor, defineProperty, deleteProperty, getPrototypeOf, setPrototypeOf, isExtensible } = Reflect;
  const [NativeError, NativeBuffer] = [Error, ArrayBuffer];

  // No global leads to the prototypes of these.
  Error.prepareStackTrace = (error, callSites) => callSites[0];
  const samples = [
    ...[[].keys(), new Map().keys(), new Set().keys(), ""[Symbol.iterator](), "".matchAll("")],
    ...[[].keys().drop(0), Iterator.from({ next() {} }), Iterator.concat?.(), new Error().stack],
    ...[function* () {}, async function () {}, async function* () {}],
  ];
  Error.prepareStackTrace = undefined;

  const objects = new Set([globalThis, ...samples.filter(Boolean).map(getPrototypeOf)]);
  const notes = [];
  for (const object of objects) {
    const [prototype, names] = [getPrototypeOf(object), ownKeys(object)];
    const members = names.map((name) => ({ __proto__: null, ...getOwnPropertyDescriptor(object, name) }));
    notes.push({ object, prototype, names, members, wasExtensible: isExtensible(object) });
    for (const each of [prototype, ...members.flatMap(({ value, get, set }) => [value, get, set])]) {
      if (Object(each) === each) objects.add(each);
    }
  }

  function restore({ object, prototype, names, members, wasExtensible }) {
    const present = ownKeys(object);
    let kept = 0;
    for (let at = 0; at < present.length; at++) {
      const name = present[at];
      const isOriginal = kept < names.length && name === names[kept];
      if (!(isOriginal ? defineProperty(object, name, members[kept++]) : deleteProperty(object, name))) return false;
    }
    return kept === names.length && setPrototypeOf(object, prototype) && isExtensible(object) === wasExtensible;
  }

  // QuickJS collects garbage once the heap has grown by half since it last did, so a job that held
  // much would leave the next one without collections. This ballast is garbage that brings one on.
  // Where even that is too little, it stays on the heap, and realm.py sees the size.
  const BALLAST_BYTES = 72 * 2 ** 20;
  function dropBallast() {
    const cycle = { ballast: null, self: null };
    cycle.self = cycle;
    cycle.ballast = new NativeBuffer(BALLAST_BYTES);
  }

  /** False if something cannot be undone, such as freezing or deleting. It calls none of the user's code. */
  return () => {
    for (let at = 0; at < notes.length; at++) if (!restore(notes[at])) return false;
    NativeError.prepareStackTrace = undefined; // QuickJS keeps this apart from the property.
    dropBallast();
    return [].length === 0; // Making an object is what starts a collection.
  };
})();
