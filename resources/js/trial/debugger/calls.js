// Taking a job through its calls. One that throws does not stop the rest.

// Each program says what to do after a call: (position or key text, the `attempt` if it failed).
const afterCall = [];
let keepsEmits = true;

/** Running out of memory is no fault of one call's. */
function failureOf(error) {
  if ((error === null && !throwsNull) || (error instanceof InternalError && /memory/.test(error))) throw error;
  return { error };
}

const shortReason = (reason) => String(reason).slice(0, 2000).toWellFormed();

/** `reasonOf` may make a failed call again to explain it, which would disturb the calls to come. */
const reasonFor = (error) => shortReason(error instanceof TypeError ? error.message : reasonOf(error));

function endCall(where, failure) {
  for (let i = 0; i < afterCall.length; i++) afterCall[i](where, failure);
}

entryPoints.mapEach = (text, isTyped, first) => {
  enterStage("map");
  const documents = load(text, isTyped);
  for (let at = 0; at < documents.length; at++) {
    let failure;
    restartChance(documents[at]._id);
    try {
      mapDocument(documents[at], first + at);
    } catch (error) {
      failure = failureOf(error);
    }
    endCall(first + at, failure);
  }
};

/** Emit then only refuses what it would refuse in a run. */
entryPoints.discardEmits = () => {
  keepsEmits = false;
  observers.emit.push(() => false);
  const isSimple = (value) => typeof value === "number" || typeof value === "string";
  provide(globalThis, {
    emit(key, value) {
      if (keepsEmits) return emit(...arguments);
      if (arguments.length !== 2 || --currentCall.emitsLeft < 0) throw emitError(arguments.length);
      if (!isSimple(key)) identityOf(key, 0);
      if (!isSimple(value)) snapshot(value, 0);
    },
  });
};

/** For a call whose emits are observed, after others whose emits were discarded. */
const observeEmits = () => void (keepsEmits = true);

entryPoints.keyCount = () => inKeyOrder.length;

/** Calls reduce or finalize for a range of the keys. One whose reduce threw has no finalize. */
entryPoints.callKeys = (name, first, end) => {
  for (const group of inKeyOrder.slice(first, end)) {
    if (group.failure) continue;
    restartChance(group.keyText);
    try {
      advance(name, group);
    } catch (error) {
      group.failure = failureOf(error);
    }
    if (name === "finalize" || !isSkipped(group.values)) endCall(group.keyText, group.failure);
  }
};

usePrinter(() => {});
