// Says what "not a function" is about, by making the failed call of a job's function again with its
// calls watched. Code that does not fail pays nothing for it.

const MOST_REPEATED_ITERATIONS = 1_000_000;
const watchedFunctions = new Map(); // By the place of the failure.
let repeatCall = null; // (error, name, function): the call that threw, with that function replaced.

class NotAFunction {
  constructor(words) {
    this.words = words;
  }
}

const repeatCallsWith = (repeat) => void (repeatCall = repeat);

function valueInWords(value) {
  if (value === undefined || value === null) return String(value);
  const kinds = { string: "the text", number: "the number", boolean: "the boolean", function: "the function" };
  const kind = kinds[typeof value] ?? (isArray(value) ? "the array" : isPlain(value) ? "the object" : "the value");
  const text = tojsononeline(value).replace(/\s+/g, " ");
  return `${kind} ${text.length > 80 ? `${text.slice(0, 79)}…` : text}`;
}

hooks.callee = (value, name) => {
  if (typeof value === "function") return value;
  throw new NotAFunction(`${name} is not a function; it is ${valueInWords(value)}`);
};

hooks.owner = (owner, method, name, ownerName) => {
  if (owner === undefined || owner === null || typeof owner[method] === "function") return owner;
  if (!ownerName || owner[method] !== undefined) hooks.callee(owner[method], name);
  throw new NotAFunction(`${name} is not a function; ${ownerName} is ${valueInWords(owner)}`);
};

/** What the action throws, with these globals in place and nothing printed. */
function thrownWith(globals, action) {
  const [before, usualPrinter] = [Object.getOwnPropertyDescriptors(globalThis), printer];
  provide(globalThis, globals);
  usePrinter(() => {});
  const { error } = outcomeOfAction(action);
  usePrinter(usualPrinter);
  for (const name of namesOf(globals)) {
    if (before[name]) defineProperty(globalThis, name, before[name]);
    else delete globalThis[name];
  }
  return error;
}

/** The reason for a "not a function". It names a value only if the call fails there again. */
function explainFailedCall(error) {
  const [, builtIn] = /^\s*at (\w+) \(native\)/.exec(error.stack) ?? [];
  if (builtIn) return `what ${builtIn} was given to call is not a function`;
  const [place] = placesOf(error);
  if (!place?.source) return error.message;
  const id = `${place.text.first}:${place.line}:${place.column}`;
  if (!watchedFunctions.has(id)) {
    const [names, code] = host("watchedCalls", place.text.code, place.line, place.column);
    watchedFunctions.set(id, { names, watched: outcomeOfAction(() => evaluateAs("", code, place.text.lines)).value });
  }
  const { names, watched } = watchedFunctions.get(id);
  let iterations = 0;
  const globals = {
    emit() {},
    $iteration$() {
      if (++iterations > MOST_REPEATED_ITERATIONS) throw new LimitError();
    },
  };
  const again = repeatCall && watched && thrownWith(globals, () => repeatCall(error, place.name, watched));
  if (again instanceof NotAFunction) return again.words;
  return names.length ? `${names.join(" or ")} is not a function` : error.message;
}
