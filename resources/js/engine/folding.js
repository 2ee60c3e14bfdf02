// An emit that merges values as they come, for a fold that core/javascript/ir/folds has proved.
//
// The proof holds until a key gets an odd value, such as text in a sum. That key then keeps what
// it has merged so far, and the odd value and all later ones as they are.

// A group's state is how many more values it keeps as they are, or else this.
const MERGING = -1;
const UNUSUAL_NAMES = { $ref: true }; // And all that an object inherits.

// A fold that copies objects pays only if keys recur, so it first keeps this many values to see.
const SAMPLE_LENGTH = 1024;
let mostKeysInSample = 0.8 * SAMPLE_LENGTH;

let metOddValue = false;

// As core/mapreduce/fold_report.py describes it.
const report = { stopped_checking: false, has_merged: false, key_kinds: {} };

entryPoints.foldReport = () => toJson(report);
entryPoints.metOddValue = () => metOddValue;

/** A later share is quicker to stop, since it may merge only if all before it go on checking. */
entryPoints.placeShare = (number, count) => void (mostKeysInSample *= 1 - number / count / 4);

/**
 * A collector for groups.js, whose group is the place where a key's slots begin in one long list:
 * its state, the tokens of the values that are done with, and then the aggregates' own.
 * Once it has stopped checking, a new group is just its tokens.
 * Code made for these very fields is several times faster than a loop over them.
 */
function foldingCollector(fold) {
  const { starts, check, step, packed, merged, isCostly } = codeOfFold(fold, 2);
  const packing = packingCollector(false);
  const slots = [];
  let stateOfNew = Number(fold.keeps_first);
  let leftToSample = isCostly ? SAMPLE_LENGTH : 0;

  function tokensOf(at) {
    const tokens = typeof at === "number" ? (slots[at + 1] ??= []) : at;
    if (tokens.length > pieceLength) (tokens.earlier ??= []).push(tokens.splice(0));
    return tokens;
  }

  function endMerging(at, state) {
    if (slots[at] === MERGING) made.takeMerged(at, tokensOf(at));
    slots[at] = state;
  }

  /** For a regular value, while nothing is being merged. Returns whether to merge it. */
  function startMerging(at, value, isAbsent) {
    if (isAbsent && fold.keeps_absent_first && !slots[at + 1]) slots[at] ||= 1;
    if (leftToSample > 0) {
      if (--leftToSample === 0) report.stopped_checking = keyGroups.length > mostKeysInSample;
      if (slots[at] > 0) slots[at]--;
    } else if (--slots[at] === MERGING) {
      return (report.has_merged = true);
    }
    pack(value, tokensOf(at), 0);
    return false;
  }

  function keepOdd(at, value) {
    metOddValue = true;
    endMerging(at, Infinity);
    // If map catches the error of a value that is refused, no part of it may stay.
    pack(typeof value === "object" ? snapshot(value, 0) : value, tokensOf(at), 0);
  }

  const finished = (at) => (typeof at === "number" ? (endMerging(at, 0), slots[at + 1] ?? []) : at);
  const code = `{
    emit(key, value) {
      if (--currentCall.emitsLeft < 0) throw emitError(2);
      var at = byPrimitive.get(key) ?? groupOf(key), isAbsent;
      if (${isCostly} && report.stopped_checking) return void pack(value, tokensOf(at), 0);
      regular: {
        ${check}
        if (slots[at] !== ${MERGING} && !startMerging(at, value, isAbsent)) return;
        ${step}
        return;
      }
      keepOdd(at, value);
    },
    addSlots: (state) => slots.push(${["state", "undefined", ...starts]}) - ${starts.length + 2},
    merged: (at) => (${merged}),
    takeMerged(at, tokens) {
      ${packed}
      ${starts.map((start, i) => `slots[at + ${i + 2}] = ${start};`).join("")}
    },
  }`;
  const made = generated(code, {
    ...{ byPrimitive, groupOf, currentCall, emitError, snapshot, isSurelyStorable, namesOf, NumberLong },
    ...{ slots, startMerging, endMerging, keepOdd, tokensOf, report, keyKinds: report.key_kinds },
    ...{ UNUSUAL_NAMES, least: Math.min, greatest: Math.max },
  });
  const isOneValue = (at) => merged && !report.stopped_checking && slots[at] === MERGING && !slots[at + 1];
  return {
    emit: made.emit,
    newGroup: () => (report.stopped_checking ? [] : made.addSlots(stateOfNew)),
    valuesIn: (at) => (isOneValue(at) ? [made.merged(at)] : packing.valuesIn(finished(at))),
    pieceOf: (at, number) => packing.pieceOf(finished(at), number),
    clear() {
      slots.length = 0;
      if (metOddValue) stateOfNew = Infinity; // The keys that had one are forgotten.
    },
  };
}
