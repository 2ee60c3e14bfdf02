// Finding, without tracking, the keys that are worth tracking.

const NO_DOCUMENT = -1; // The position while reduce or finalize runs.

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
