// Calling a job's functions: the rules that a run, a trial and the `group` command share.

const MOST_EMITS = 10_000_000; // From one document. Folded values would never fill the heap.

const stages = {}; // The compiled functions, by name.
let skipsSingleValues = false;

const currentCall = {
  position: -1, // Of the document or key, for an error to name.
  key: undefined,
  input: undefined, // Map's document, reduce's values or finalize's value.
  emitsLeft: MOST_EMITS,
};

entryPoints.position = () => currentCall.position;
entryPoints.endMapping = forgetLastMatch;

entryPoints.compileStages = (sourcesText, skips) => {
  skipsSingleValues = skips;
  for (const [name, source] of Object.entries(parseJson(sourcesText))) {
    enterStage(name);
    stages[name] = compile(name, source);
  }
};

/** Whether a key's one value is its result, without a call of reduce. */
const isSkipped = (values) => skipsSingleValues && values.length === 1;

/** Map gets its input as `this`, and it alone may emit. */
function callStage(name, key, input) {
  enterStage(name);
  currentCall.key = key;
  currentCall.input = input;
  currentCall.emitsLeft = name === "map" ? MOST_EMITS : 0;
  return name === "map" ? stages.map.call(input) : (0, stages[name])(key, input);
}

const callsThatThrew = new WeakMap(); // By their errors.
const thisCall = () => ({ name: stage, key: currentCall.key, input: currentCall.input });
const rememberFailedCall = (error) => callsThatThrew.has(error) || callsThatThrew.set(error, thisCall());

repeatCallsWith((error, replacedName, replacement) => {
  const { name, key, input } = callsThatThrew.get(error) ?? thisCall();
  const call = (callee) => (name === "map" ? callee.call(input) : callee(key, input));
  if (replacedName === name) return call(replacement);
  throw thrownWith({ [replacedName]: replacement }, () => call(stages[name]));
});

/** Why an emit is refused. Each emit tests its arguments and `emitsLeft` itself, to save a call. */
function emitError(argumentCount) {
  if (stage !== "map") return new Error("only map can emit");
  if (argumentCount !== 2) return new Error("emit takes two arguments: a key and a value");
  return new LimitError("one document may emit at most 10 million values; is a loop endless?");
}
