// An emit that merges values as they come, for a fold that core/javascript/ir/folds has proved.
//
// The proof holds until a key gets an odd value, such as text in a sum. That key then keeps what
// it has merged so far, and the odd value and all later ones as they are.

// A group's state is how many more values it keeps as they are, or else this.
const MERGING = -1;
const UNUSUAL_NAMES = { $ref: true }; // And all that an object inherits.

// A fold that copies objects pays only if keys recur, so it first keeps a sample of values to see.
const PAYING_VALUES_PER_KEY = 4;
const sample = { length: 1024, taken: 0, fewestRepeats: 200 };

let metOddValue = false;

// As core/mapreduce/fold_report.py describes it.
const report = { stopped_checking: false, has_merged: false, key_kinds: {} };

entryPoints.foldReport = () => toJson(report);
entryPoints.metOddValue = () => metOddValue;

/**
 * Sizes the sample for a share of so many documents. Of n values with k keys, about n²/2k are repeats.
 * A later share is quicker to stop, since it may merge only if all before it go on checking.
 */
entryPoints.placeShare = (number, count, documents) => {
  const length = Math.min(Math.max(sample.length, documents >> 4), 2 ** 15);
  const repeats = Math.min(length / 5, (PAYING_VALUES_PER_KEY * length ** 2) / 2 / documents);
  Object.assign(sample, { length, fewestRepeats: repeats + (12 * Math.sqrt(repeats) * number) / count });
};

/** Values that come merged already need every earlier one to have been checked. */
entryPoints.keepChecking = () => void (sample.fewestRepeats = -Infinity);

/**
 * A collector for groups.js, whose group is the place where a key's slots begin in one long list:
 * its state, the tokens of the values that are done with, and then the aggregates' own.
 * Once it has stopped checking, a new group is just its tokens.
 * Code made for these very fields is several times faster than a loop over them.
 */
function foldingCollector(fold) {
  const { starts, packed, merged, isCostly } = codeOfFold(fold, emittedAs(null, ["value"]));
  const packing = packingCollector(false);
  const slots = [];
  let stateOfNew = Number(fold.keeps_first);

  function tokensOf(at) {
    const tokens = (slots[at + 1] ??= []);
    if (tokens.length > pieceLength) endPiece(tokens);
    return tokens;
  }

  function endMerging(at, state) {
    if (slots[at] === MERGING) made.takeMerged(at, tokensOf(at));
    slots[at] = state;
  }

  /** For a regular value, while nothing is being merged. Returns whether to merge it. */
  function startMerging(at, isAbsent) {
    if (isAbsent && fold.keeps_absent_first && !slots[at + 1]) slots[at] ||= 1;
    if (isCostly && sample.taken < sample.length) {
      if (++sample.taken === sample.length) report.stopped_checking = sample.length - keyGroups.length < sample.fewestRepeats;
      if (slots[at] > 0) slots[at]--;
    } else if (--slots[at] === MERGING) {
      return (report.has_merged = true);
    }
    return false;
  }

  function noteOdd(at) {
    metOddValue = true;
    endMerging(at, Infinity);
  }

  /** Code that merges a value into `group` and returns, or else makes that the tokens to add it to. */
  function merging(shape, leaves) {
    const { check, step } = codeOfFold(fold, emittedAs(shape, leaves));
    return `var at = group, isAbsent;
      kept: if (!(${isCostly} && report.stopped_checking)) {
        regular: {
          ${check}
          if (slots[at] !== ${MERGING} && !startMerging(at, isAbsent)) break kept;
          ${step}
          return;
        }
        noteOdd(at);
      }
      if (typeof at === "number") group = tokensOf(at);`;
  }

  function addValue(tokens, value) {
    foundKey.group = tokens;
    currentCall.emitsLeft++; // It has been counted.
    packing.emit(foundKey, value);
  }

  const code = `{
    emit(key, value) {
      if (--currentCall.emitsLeft < 0) throw emitError(2);
      var group = byPrimitive.get(key) ?? groupOf(key);
      ${merging(null, ["value"])}
      addValue(group, value);
    },
    addSlots: (state) => slots.push(${["state", "undefined", ...starts]}) - ${starts.length + 2},
    merged: (at) => (${merged}),
    takeMerged(at, tokens) {
      ${packed}
      ${starts.map((start, i) => `slots[at + ${i + 2}] = ${start};`).join("")}
    },
  }`;
  const parts = {
    ...{ slots, startMerging, noteOdd, tokensOf, report, keyKinds: report.key_kinds, UNUSUAL_NAMES },
    ...{ snapshot, isSurelyStorable, namesOf, NumberLong, least: Math.min, greatest: Math.max },
  };
  const made = generated(code, { ...parts, byPrimitive, groupOf, currentCall, emitError, addValue });
  const finished = (at) => (typeof at === "number" ? (endMerging(at, 0), slots[at + 1] ?? []) : at);
  const isOneValue = (at) => merged && !report.stopped_checking && slots[at] === MERGING && !slots[at + 1];
  return {
    emit: made.emit,
    merging,
    parts,
    newGroup: () => (report.stopped_checking ? [] : made.addSlots(stateOfNew)),
    isUnfolded: (at) => slots[at] === Infinity,
    valuesIn: (at) => (isOneValue(at) ? [made.merged(at)] : packing.valuesIn(finished(at))),
    pieceOf: (at, number) => packing.pieceOf(finished(at), number),
    clear() {
      slots.length = 0;
      if (metOddValue) stateOfNew = Infinity; // The keys that had one are forgotten.
    },
  };
}
