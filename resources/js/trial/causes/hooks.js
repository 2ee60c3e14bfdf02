// What the code from core/causes/tracking calls. Most hooks return a trail.

const NO_PAIRS = [];

function readTrail(site, value, owner, ownerTrail, name, via) {
  if (!needsTrail(value)) return 0;
  const known = isObject(owner) ? trailIn(owner, name, value) : undefined;
  if (known?.site !== undefined) return known;
  const trail = newTrail(site, value);
  trail.place = known?.place;
  if (value === undefined) {
    Object.assign(trail, { name, owner, via: isTrailOf(via, name) ? via : undefined });
    if (!isObject(owner) && isTrailOf(ownerTrail, owner)) trail.via = ownerTrail;
  }
  return trail;
}

function writeTrail(site, value, trail, owner, name, given) {
  if (!isObject(owner)) return;
  if (needsTrail(value)) trailsOf(owner)[name] = trailAt(site, value, trail);
  if (typeof name === "string" ? given && given !== LITERAL && hasOddWord(name) : spoilsText(name)) {
    const [text, input] = [`${name}`, { ...trailAt(site, name, given), asOperand: -1 }];
    trailsOf(owner)[NAME_MARK + text] ??= text === name ? input : madeBy(site, text, [input], 0, "name");
  }
}

hooks.origins = Object.assign(origins, {
  at: (site, value, given) => (needsTrail(value) ? trailAt(site, value, given) : 0),
  read: readTrail,
  write: writeTrail,
  call: invoke,
  name: nameTrail,
  merge,

  /** For a variable that a pattern binds. */
  part(site, value, whole, wholeTrail, path) {
    if (!needsTrail(value)) return 0;
    if (whole instanceof Set) return trailAt(site, value, entriesOf(whole).get(value));
    if (whole instanceof Map) return trailAt(site, value, path[1] === 1 && entriesOf(whole).get([...whole.keys()][path[0]]));
    const owner = path.slice(0, -1).reduce((within, name) => within?.[name], whole);
    const name = path.at(-1);
    return Object.is(owner?.[name], value) ? readTrail(site, value, owner, 0, name, 0) : newTrail(site, value);
  },

  operation(site, operator, value, left, leftTrail, right, rightTrail) {
    // The usual case by far, once a total has become NaN.
    if (left !== left && value !== value && isTrailOf(leftTrail, left) && leftTrail.site !== undefined) return leftTrail;
    const inputs = [{ ...trailAt(site, left, leftTrail, 0), asOperand: 0 }];
    if (arguments.length > 5) inputs.push({ ...trailAt(site, right, rightTrail, 1), asOperand: 1 });
    return operationTrail(site, operator, value, inputs);
  },

  template(site, value, pairs) {
    const inputs = trailsOfPairs(site, pairs, 0).map((trail, asOperand) => ({ ...trail, asOperand }));
    return textTrail(site, value, inputs) ?? builtTrail(site, value, inputs);
  },

  array(site, pairs) {
    const list = argumentsOf(pairs);
    if (list.some(needsTrail)) storedTrails.set(list, keptTrails(site, pairs, 0));
    return list;
  },

  spread: (items) => (items instanceof Set ? itemPairs(items) : pairsOf(isArray(items) ? items : [...items])),

  rest(site, list, pairs, first) {
    storedTrails.set(list, keptTrails(site, pairs.slice(2 * first), 0));
  },

  construct(site, type, pairs) {
    origins.pending = pairs;
    const value = hooks.spreadNew(type)(argumentsOf(pairs));
    origins.pending = undefined;
    if (type === Date) computedTrail({ site, pairs }, value);
    if (type === Set && isArray(pairs[0])) {
      for (const [item, [first]] of trailsByValue(pairsOf(pairs[0]))) entriesOf(value).set(item, first);
    }
    return value;
  },

  /** A function's first act: it takes its arguments' trails. */
  enter() {
    const pairs = origins.pending ?? NO_PAIRS;
    origins.pending = undefined;
    return pairs;
  },

  leave: (site, value, trail) => withResult(value, needsTrail(value) ? trailAt(site, value, trail) : 0),

  /** For a function that returns nothing. */
  end(site) {
    origins.result = { value: undefined, site, stage, position: currentCall.position };
  },
});
