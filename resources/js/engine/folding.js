// An emit that combines values as they come, for a reduce that core/javascript/ir/folds.py has proved.
// That holds for numbers alone, so at any other value the run starts again without folding.

let hasGivenUp = false;

entryPoints.hasGivenUp = () => hasGivenUp;

function giveUp() {
  hasGivenUp = true;
  return new Error("this value cannot be folded");
}

// Ways of finding an extreme disagree about NaN and -0, and `|| 0` would hide a total of NaN.
const isUnordered = (x) => `!(${x} || 1 / ${x} > 0)`;
const added = (total, x) => `${total} += ${x};`;
const FOLDS = {
  sum: { start: "-0", step: added },
  "sum or 0": { start: "0", step: added, otherwise: "?? 0", isOdd: (x) => `${x} - ${x} !== 0` },
  min: { start: "Infinity", step: (total, x) => `if (${x} < ${total}) ${total} = ${x};`, isOdd: isUnordered },
  max: { start: "-Infinity", step: (total, x) => `if (${x} > ${total}) ${total} = ${x};`, isOdd: isUnordered },
};

/**
 * A collector for groups.js, whose group is the place where a key's totals begin in one long list.
 * Code made for these very fields is several times faster than a loop over them.
 * With `keepsFirst`, a group begins with its first value, and whether any has followed.
 */
function foldingCollector({ kinds, keeps_first: keepsFirst, checks_other_fields: checksOthers }) {
  const isWhole = kinds[0][0] === "";
  const ahead = keepsFirst ? ["undefined", "false"] : [];
  const fields = kinds.map(([name, kind], i) => {
    const [label, member] = isWhole ? ["", ""] : [`${toJson(name)}:`, `[${toJson(name)}]`];
    const [x, total] = [`x${i}`, `totals[at + ${ahead.length + i}]`];
    const { start, step, otherwise = "", isOdd } = FOLDS[kind];
    const refused = `typeof ${x} !== "number" ${isOdd ? `|| ${isOdd(x)}` : ""}`;
    return {
      start,
      read: `const ${x} = value${member} ${otherwise}; if (${refused}) throw giveUp();`,
      step: step(total, x),
      result: `${label} ${total} || snapshot(${total}, 0)`,
    };
  });
  const all = (part) => fields.map((field) => field[part]);
  const folded = isWhole ? all("result") : `{${all("result")}}`;
  const keepFirst = `if (totals[at] === undefined) return void (totals[at] = snapshot(value, 0));
    totals[at + 1] = true;`;
  const parts = { byPrimitive, groupOf, snapshot, giveUp, currentCall, emitError };
  // The fields' names are quoted.
  const code = `"use strict"; var totals = [];
    return {
      emit(key, value) {
        if (--currentCall.emitsLeft < 0) throw emitError(2);
        ${isWhole ? "" : "if (value?.constructor !== Object) throw giveUp();"} ${all("read").join("")}
        const at = byPrimitive.get(key) ?? groupOf(key);
        ${checksOthers && !isWhole ? "snapshot(value, 0);" : ""}
        ${keepsFirst ? keepFirst : ""} ${all("step").join("")}
      },
      newGroup: () => totals.push(${[...ahead, ...all("start")]}) - ${ahead.length + kinds.length},
      valuesIn: (at) => ${keepsFirst ? `totals[at + 1] ? [totals[at], ${folded}] : [totals[at]]` : `[${folded}]`},
      clear() { totals = []; },
    }`;
  return Function(...namesOf(parts), code)(...Object.values(parts));
}
