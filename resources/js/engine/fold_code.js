// The code of a fold, made of that of its aggregates.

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

/** The parts of an emitted value that a fold reads, as a tree of the variables that hold them. */
function partsOfValue() {
  let count = 0;
  const newPart = (depth) => ({ x: `x${count++}`, depth, fields: new Map() });
  const root = newPart(0);
  const fieldOf = ({ fields, depth }, name) => fields.get(name) ?? fields.set(name, newPart(depth + 1)).get(name);
  return { root, find: (path) => path.reduce(fieldOf, root) };
}

/** The code of a fold: its slots' `starts`, `check`, `step`, and the `merged` value. */
function codeOfFold({ aggregates, takes_absent: takesAbsent, checks_other_fields: checksOthers }, firstSlot) {
  const { root, find } = partsOfValue();
  const starts = [];
  const slot = (start) => `slots[at + ${firstSlot + starts.push(start) - 1}]`;
  const checkStorable = (x, depth) =>
    checksOthers || aggregates.length === 0 ? `if (typeof ${x} !== "string" && !isSurelyStorable(${x}, ${depth})) snapshot(value, 0);` : "";
  const codes = aggregates.map((aggregate) => {
    const found = aggregate.paths.map(find);
    const [parts, depths] = [found.map(({ x }) => x), found.map(({ depth }) => depth)];
    const given = { parts, depths, slot, partAt: (path) => find(path).x, takesAbsent, checkStorable };
    const code = AGGREGATES[aggregate.kind](given, aggregate);
    found.forEach((part, i) => (part.result = code.results[i]));
    return code;
  });
  // Each field's name is quoted.
  const read = ({ x, fields }) =>
    [...fields].map(([name, field]) => `var ${field.x} = ${x}[${toJson(name)}]; ${read(field)}`)
      .reduce((code, more) => code + more, fields.size ? `if (${x}?.constructor !== Object) break regular;` : "");
  const checkDropped = ({ x, depth, fields, result }) => {
    if (result || fields.size === 0) return result ? "" : checkStorable(x, depth);
    const isOther = [...fields.keys()].map((name) => `name !== ${toJson(name)}`).join("&&");
    const others = `for (var name in ${x}) if (${isOther}) { var other = ${x}[name]; ${checkStorable("other", depth + 1)} }`;
    return checksOthers ? others + [...fields.values()].map(checkDropped).join("") : "";
  };
  const valueOf = ({ fields, result }) =>
    result?.value ?? `{${[...fields].map(([name, field]) => `${toJson(name)}: ${valueOf(field)}`)}}`;
  const hasTokens = ({ fields, result }) => (result ? Boolean(result.tokens) : [...fields.values()].some(hasTokens));
  const packed = (part) => {
    const { fields, result, depth } = part;
    if (!hasTokens(part)) return `pack(${valueOf(part)}, tokens, ${depth});`;
    if (result) return `for (var i = 0, from = ${result.tokens}; i < from.length; i++) tokens.push(from[i]);`;
    const inner = [...fields].map(([name, field]) => `tokens.push(${toJson(name)}); ${packed(field)}`);
    return `tokens.push(${OBJECT}, ${fields.size}); ${inner.join("")} tokens.push(null);`;
  };
  const all = (piece) => codes.map((code) => code[piece]).filter(Boolean);
  return {
    starts,
    check: `var ${root.x} = value; ${read(root)} ${all("check").join("")}`,
    step: checkDropped(root) + all("step").join(""),
    packed: packed(root),
    merged: hasTokens(root) ? null : valueOf(root),
    isCostly: hasTokens(root) || all("isCostly").length > 0,
  };
}
