// An emit that combines values as they come, for a reduce that core/analysis/folds.py has proved.
// That holds for numbers alone, so at any other value the run starts again without folding.

let hasGivenUp = false;

entryPoints.hasGivenUp = () => hasGivenUp;

function giveUp() {
  hasGivenUp = true;
  return new Error("this value cannot be folded");
}

const FOLDING_STEPS = {
  sum: (total, value) => `${total} += ${value};`,
  min: (total, value) => `if (${value} < ${total}) ${total} = ${value};`,
  max: (total, value) => `if (${value} > ${total}) ${total} = ${value};`,
};

/** Code made for these very fields is several times faster than a loop over them. */
function foldingEmit(kinds, kept) {
  const isWhole = kinds[0][0] === "";
  const fields = kinds.map(([name, kind], i) => {
    const [label, member] = isWhole ? ["", ""] : [`${toJson(name)}:`, `[${toJson(name)}]`];
    const x = `x${i}`;
    // Ways of finding an extreme disagree about NaN and -0.
    const isOdd = kind === "sum" ? "" : `|| !(${x} || 1 / ${x} > 0)`;
    return {
      read: `const ${x} = value${member}; if (typeof ${x} !== "number" ${isOdd}) throw giveUp();`,
      step: FOLDING_STEPS[kind](`values[${kept}]${member}`, x),
      start: `${label} ${x} || snapshot(${x}, 0)`,
    };
  });
  const all = (part, separator) => fields.map((field) => field[part]).join(separator);
  // Only a direct eval reaches this scope's variables. The names in it are quoted.
  return eval(`(function emit(key, value) {
    if (--emitsLeft < 0) throw tooManyEmits();
    ${isWhole ? "" : "if (value?.constructor !== Object) throw giveUp();"} ${all("read", "")}
    const values = byPrimitive.get(key) ?? valuesOf(key);
    if (values.length > ${kept}) { ${all("step", "")} }
    else if (values.length < ${kept}) values.push(snapshot(value, 0));
    else values.push(${isWhole ? all("start", "") : `{${all("start", ",")}}`});
  })`);
}
