// The code for each kind of aggregate in core/javascript/fold.py, which folding.js puts together.
//
// Each is given its `parts` of the emitted value, as fold_code.js finds them, and makes its `slot`s.
// It returns code to `check` the parts, to merge them in a `step`, and for their `results`: each
// a `value`, or the `tokens` of one. A check leaves by `break regular`, and sets
// `isAbsent` if it converts a missing value.

const isExactNumber = (x) => `(${x} - ${x} === 0 && (${x} || 1 / ${x} > 0))`;

/** Makes `x` a number. `isAbsent` tests for the other values that are regular, which are `worth` this. */
const asNumber = (x, isAbsent, worth) => `if (typeof ${x} !== "number") {
  if (${x} instanceof NumberInt) ${x} = ${x}.valueOf();
  else if (${isAbsent}) (${x} = ${worth}), (isAbsent = true);
  else break regular;
}`;

const converting = (start, step) => ({ parts: [{ x }], slot, takesAbsent }) => {
  const total = slot(start);
  const check = asNumber(x, `${takesAbsent} && (${x} == null || ${x} instanceof NumberLong)`, `+${x}`);
  return { check, step: step(total, x), results: [{ value: total }] };
};

const AGGREGATES = {
  sum: converting("-0", (total, x) => `${total} += ${x};`),
  min: converting("Infinity", (total, x) => `if (!(${x} > ${total})) ${total} = least(${total}, ${x});`),
  max: converting("-Infinity", (total, x) => `if (!(${x} < ${total})) ${total} = greatest(${total}, ${x});`),

  "sum or 0"({ parts: [{ x }], slot, takesAbsent }) {
    const total = slot("0");
    const check = `${asNumber(x, `${takesAbsent} && ${x} == null`, 0)} if (!${isExactNumber(x)}) break regular;`;
    return { check, step: `${total} += ${x};`, results: [{ value: total }] };
  },

  "int32 sum"({ parts: [{ x }], slot }) {
    const total = slot("0");
    const check = `${asNumber(x, false, 0)} if (${x} !== (${x} | 0)) break regular;`;
    return { check, step: `${total} = (${total} + ${x}) | 0;`, results: [{ value: total }] };
  },

  counts({ parts: [{ x }], slot }) {
    const totals = slot("null");
    const eachName = `for (var i = 0; i < ${x}names.length; i++) { var name = ${x}names[i], count = ${x}[name];`;
    return {
      check: `if (${x}?.constructor !== Object) break regular;
        var ${x}names = namesOf(${x});
        ${eachName}
          ${asNumber("count", false, 0)}
          if (!${isExactNumber("count")} || name in UNUSUAL_NAMES) break regular;
        }`,
      step: `var counts = (${totals} ??= {}); ${eachName} counts[name] = (counts[name] ?? 0) + count; }`,
      results: [{ value: totals }],
      isCostly: true,
    };
  },

  best({ parts, slot, find, takesAbsent, checkStorable }, { order, prefers_last: prefersLast }) {
    const keys = order.map((key) => ({ ...key, part: find(key.path), x: `${find(key.path).x}key`, best: slot("undefined") }));
    const held = parts.map(() => slot("undefined"));
    const wins = keys.reduceRight(
      (rest, { x, best, prefers_greater: isGreater }) => `${x} ${isGreater ? ">" : "<"} ${best} || (${x} === ${best} && (${rest}))`,
      prefersLast,
    );
    const isKey = (part) => keys.some((key) => key.part === part);
    const checks = keys.map((key) => `var ${key.x} = ${key.part.given.code}; ${asSortKey(key, takesAbsent && keys.length === 1)}`);
    const take = (part, i) => {
      const { given: { code }, depth } = part;
      if (isKey(part)) return `${held[i]} = typeof ${code} === "object" ? snapshot(${code}, 0) : ${code};`;
      return `pack(${code}, (${held[i]} = []), ${depth});`;
    };
    return {
      check: checks.join(""),
      step: `if (${wins} || ${keys[0]?.best} === undefined) {
        ${keys.map(({ x, best }) => `${best} = ${x};`).join("")}
        ${parts.map(take).join("")}
      } else {
        ${parts.map((part) => (isKey(part) ? "" : checkStorable(part))).join("")}
      }`,
      results: held.map((each, i) => (isKey(parts[i]) ? { value: each } : { tokens: each })),
    };
  },
};

/** Text and numbers compare in different ways, so a sort key keeps to the kind that it has first. */
function asSortKey({ x, kinds }, takesAbsent) {
  const keepsTo = (kind) => `(keyKinds.${x} ??= "${kind}") === "${kind}"`;
  const takes = (kind, as = kind) => (kinds.includes(kind) ? keepsTo(as) : false);
  const isNumber = `if (!(${takes("number")} && ${isExactNumber(x)})) break regular;`;
  return `if (typeof ${x} === "number") {
      ${isNumber}
    } else if (typeof ${x} === "string") {
      if (!(${takes("string")})) break regular;
    } else if (${x} instanceof NativeDate) {
      if (${x}[STORED] !== undefined || !(${takes("date", takesAbsent ? "number" : "date")})) break regular;
      if ((${x} = ${x}.getTime()) !== ${x}) break regular;
    } else if (${takesAbsent} && ${x} === undefined) {
      isAbsent = true;
    } else {
      ${asNumber(x, `${takesAbsent} && ${x} === null`, 0)} ${isNumber}
    }`;
}
