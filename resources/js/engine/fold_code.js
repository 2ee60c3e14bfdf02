// The code of a fold, made of that of its aggregates. Each field's name is quoted in it.

/** A quick test that `snapshot` would take a value. */
function isSurelyStorable(value, depth) {
  if (typeof value !== "object") return typeof value !== "bigint" && typeof value !== "symbol";
  if (depth >= MAX_DEPTH) return false;
  if (value === null || value instanceof NativeDate || value[STORED] !== undefined) return true;
  if (value.constructor !== Object && !isArray(value)) return false;
  for (const name in value) {
    const item = value[name];
    if (typeof item !== "string" && typeof item !== "number" && !isSurelyStorable(item, depth + 1)) return false;
  }
  return true;
}

/** What emit is given: its `code` and its `leaves`, and an object literal's `fields` in the same form. */
function emittedAs(shape, leaves) {
  const [names, parts] = shape ?? [];
  const left = [...leaves];
  const fieldOf = (name, i) => [name, emittedAs(parts[i], left.splice(0, depthsIn(parts[i]).length))];
  return { code: literalOf(shape, leaves), shape, leaves, fields: names && new Map(names.map(fieldOf)) };
}

/**
 * The code of a fold: its slots' `starts`, its `check` and `step`, and the `merged` or `packed` value.
 * Where the emitted value is a literal, it works on the leaves, and makes no object.
 */
function codeOfFold({ aggregates, takes_absent: takesAbsent, checks_other_fields: checksOthers }, emitted) {
  const starts = [];
  const slot = (start) => `slots[at + ${starts.push(start) + 1}]`;

  // A tree of the parts that the aggregates use, each with a variable `x` and the code to `read` it.
  const reads = [];
  function newPart(given, depth) {
    const x = `part${reads.length}`;
    reads.push(given.shape ? "" : `var ${x} = ${given.code};`);
    return { x, given: given.shape ? given : emittedAs(null, [x]), depth, fields: new Map() };
  }
  function fieldOf({ given, depth, fields }, name) {
    if (!fields.has(name)) {
      const isUnchecked = !given.fields && fields.size === 0;
      if (isUnchecked) reads[reads.length - 1] += `if (${given.code}?.constructor !== Object) break regular;`;
      const code = given.fields ? "undefined" : given.code + memberCode(name);
      fields.set(name, newPart(given.fields?.get(name) ?? emittedAs(null, [code]), depth + 1));
    }
    return fields.get(name);
  }
  const root = newPart(emitted, 0);
  const find = (path) => path.reduce(fieldOf, root);

  // A part that is dropped must still be refused if it cannot be stored.
  const checkStorable = ({ given: { shape, leaves }, depth }) =>
    (checksOthers || aggregates.length === 0 ? depthsIn(shape, depth) : [])
      .map((deep, i) => [leaves[i], deep])
      .map(([x, deep]) => `if (typeof ${x} !== "string" && typeof ${x} !== "number" && !isSurelyStorable(${x}, ${deep})) snapshot(${emitted.code}, 0);`)
      .join("");
  function checkDropped(part) {
    const { given, depth, fields, result } = part;
    if (result || fields.size === 0) return result ? "" : checkStorable(part);
    const other = (each) => checkStorable({ given: each, depth: depth + 1 });
    const isOther = [...fields.keys()].map((name) => `name !== ${toJson(name)}`).join("&&");
    const others = given.fields
      ? [...given.fields].map(([name, each]) => (fields.has(name) ? "" : other(each))).join("")
      : `for (var name in ${given.code}) if (${isOther}) { var other = ${given.code}[name]; ${other(emittedAs(null, ["other"]))} }`;
    return checksOthers ? others + [...fields.values()].map(checkDropped).join("") : "";
  }

  const codes = aggregates.map((aggregate) => {
    const parts = aggregate.paths.map(find);
    const code = AGGREGATES[aggregate.kind]({ parts, slot, find, takesAbsent, checkStorable }, aggregate);
    parts.forEach((part, i) => (part.result = code.results[i]));
    const isMade = aggregate.kind !== "best" && parts[0].given.shape;
    return isMade ? { ...code, check: `var ${parts[0].x} = ${parts[0].given.code}; ${code.check}` } : code;
  });
  return {
    starts,
    check: [...reads, ...codes.map(({ check }) => check)].join(""),
    step: checkDropped(root) + codes.map(({ step }) => step).join(""),
    packed: codeToPack(root),
    merged: hasTokens(root) ? null : codeOfMerged(root),
    isCostly: hasTokens(root) || codes.some(({ isCostly }) => isCostly),
  };
}

const hasTokens = ({ fields, result }) => (result ? Boolean(result.tokens) : [...fields.values()].some(hasTokens));

const codeOfMerged = ({ fields, result }) =>
  result?.value ?? `{${[...fields].map(([name, field]) => `${toJson(name)}: ${codeOfMerged(field)}`)}}`;

/** Code that adds the merged value of a part to `tokens`. */
function codeToPack(part) {
  const { fields, result, depth } = part;
  if (!hasTokens(part)) return `pack(${codeOfMerged(part)}, tokens, ${depth});`;
  if (result) return `for (var i = 0, from = ${result.tokens}; i < from.length; i++) tokens.push(from[i]);`;
  const inner = [...fields].map(([name, field]) => `tokens.push(${toJson(name)}); ${codeToPack(field)}`);
  return `tokens.push(${OBJECT}, ${fields.size}); ${inner.join("")} tokens.push(null);`;
}
