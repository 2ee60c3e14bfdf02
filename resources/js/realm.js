// Notes the built-ins of a context in which nothing has run, and gives a function that restores them.
// Whatever a program or a user's code can change for good is a property of one of these objects.
(() => {
  "use strict";
  const { ownKeys, getOwnPropertyDescriptor, defineProperty, deleteProperty, getPrototypeOf, setPrototypeOf, isExtensible } = Reflect;
  const NativeError = Error;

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

  /** False if something cannot be undone, such as freezing or deleting. It calls none of the user's code. */
  return () => {
    for (let at = 0; at < notes.length; at++) if (!restore(notes[at])) return false;
    NativeError.prepareStackTrace = undefined; // QuickJS keeps this apart from the property.
    return true;
  };
})();
