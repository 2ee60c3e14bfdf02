// Finding, without tracking, the documents and the keys that are worth tracking.

const emitters = new Set(); // The positions of the documents that emitted a wanted key.
const NO_DOCUMENT = -1; // The position while reduce or finalize runs.

/** From now on, emit only notes those. */
entryPoints.searchForKeys = (text) => {
  entryPoints.wantKeys(text, false);
  provide(globalThis, {
    emit(key) {
      if (--currentCall.emitsLeft < 0) throw emitError(2);
      if (wantedKeys.has(identityOf(key, 0))) emitters.add(currentCall.position);
    },
  });
};

entryPoints.takeEmitters = () => {
  const text = toJson([...emitters]);
  emitters.clear();
  return text;
};

/** Whether no sum gave text on the way to a key's row, and no part of the row looks odd. */
function isSound(group) {
  if (group.identity.includes("null;") || group.sources.some((position) => textSums.has(position))) return false;
  const copy = { ...group, values: group.values.map((value) => snapshot(value, 0)) }; // Reduce may change them.
  textSums.delete((currentCall.position = NO_DOCUMENT));
  for (const name of stages.finalize ? ["reduce", "finalize"] : ["reduce"]) {
    restartChance(group.keyText);
    advance(name, copy);
  }
  let isOdd = textSums.has(NO_DOCUMENT);
  forEachPart({ _id: keyOf(group), value: copy.result }, (value) => (isOdd ||= Boolean(possibleKind(value))));
  return !isOdd;
}

entryPoints.passOverSoundKeys = () => {
  for (const group of inKeyOrder) {
    try {
      group.isSound = isSound(group);
    } catch (error) {
      failureOf(error);
    }
  }
  textSums.delete(NO_DOCUMENT);
};
