// The map stage. Python drives it a batch at a time, and takes the groups away when they grow large.

const SLICE_MILLISECONDS = 2;
const now = performance.now.bind(performance);

let nextDocument = 0;
let emitCount = 0;

const rankOfDocument = () => documentRanks[nextDocument - 1];

entryPoints.emitCount = () => emitCount;
entryPoints.countEmits = (count) => void (emitCount += count);

/**
 * Maps for a moment, so that Python can look at the heap. Returns whether documents remain.
 * This is `callStage`, written out for speed.
 */
entryPoints.map = () => {
  const [at, count, map, call, until] = [documentAt, documentCount, stages.map, currentCall, now() + SLICE_MILLISECONDS];
  let emits = 0;
  try {
    while (nextDocument < count) {
      call.emitsLeft = MOST_EMITS;
      map.call((call.input = at(nextDocument++)));
      const emitted = MOST_EMITS - call.emitsLeft;
      emits += emitted;
      if (((nextDocument & 15) === 0 || emitted > 100) && now() > until) break;
    }
  } catch (error) {
    call.position = nextDocument - 1;
    throw error;
  }
  emitCount += emits;
  if (nextDocument < count) return true;
  nextDocument = 0;
  useDocuments([]);
  return false;
};
