// What the code from core/causes/tracking calls. Most hooks return an origin.

const NO_PAIRS = [];

function readOrigin(site, value, owner, ownerOrigin, name, via) {
  if (!needsOrigin(value)) return 0;
  const known = isObject(owner) ? originIn(owner, name, value) : undefined;
  if (known?.site !== undefined) return known;
  const origin = newOrigin(site, value);
  origin.place = known?.place;
  if (value === undefined) {
    Object.assign(origin, { name, owner, via: isOriginOf(via, name) ? via : undefined });
    if (!isObject(owner) && isOriginOf(ownerOrigin, owner)) origin.via = ownerOrigin;
  }
  return origin;
}

function writeOrigin(site, value, origin, owner, name, given) {
  if (!isObject(owner)) return;
  if (needsOrigin(value)) originsOf(owner)[name] = originAt(site, value, origin);
  if (typeof name === "string" ? given && given !== LITERAL && hasOddWord(name) : spoilsText(name)) {
    const [text, input] = [`${name}`, { ...originAt(site, name, given), asOperand: -1 }];
    originsOf(owner)[NAME_MARK + text] ??= text === name ? input : madeBy(site, text, [input], 0, "name");
  }
}

hooks.tracker = Object.assign(tracker, {
  at: (site, value, given) => (needsOrigin(value) ? originAt(site, value, given) : 0),
  read: readOrigin,
  write: writeOrigin,
  call: invoke,
  name: nameOrigin,
  merge,

  /** For a variable that a pattern binds. */
  part(site, value, whole, wholeOrigin, path) {
    if (!needsOrigin(value)) return 0;
    if (whole instanceof Set) return originAt(site, value, entriesOf(whole).get(value));
    if (whole instanceof Map) return originAt(site, value, path[1] === 1 && entriesOf(whole).get([...whole.keys()][path[0]]));
    const owner = path.slice(0, -1).reduce((within, name) => within?.[name], whole);
    const name = path.at(-1);
    return Object.is(owner?.[name], value) ? readOrigin(site, value, owner, 0, name, 0) : newOrigin(site, value);
  },

  operation(site, operator, value, left, leftOrigin, right, rightOrigin) {
    // The usual case by far, once a total has become NaN.
    if (left !== left && value !== value && isOriginOf(leftOrigin, left) && leftOrigin.site !== undefined) return leftOrigin;
    const inputs = [{ ...originAt(site, left, leftOrigin, 0), asOperand: 0 }];
    if (arguments.length > 5) inputs.push({ ...originAt(site, right, rightOrigin, 1), asOperand: 1 });
    return operationOrigin(site, operator, value, inputs);
  },

  template(site, value, pairs) {
    const inputs = originsOfPairs(site, pairs, 0).map((origin, asOperand) => ({ ...origin, asOperand }));
    return textOrigin(site, value, inputs) ?? builtOrigin(site, value, inputs);
  },

  array(site, pairs) {
    const list = argumentsOf(pairs);
    if (list.some(needsOrigin)) storedOrigins.set(list, keptOrigins(site, pairs, 0));
    return list;
  },

  spread: (items) => (items instanceof Set ? itemPairs(items) : pairsOf(isArray(items) ? items : [...items])),

  rest(site, list, pairs, first) {
    storedOrigins.set(list, keptOrigins(site, pairs.slice(2 * first), 0));
  },

  construct(site, type, pairs) {
    tracker.pending = pairs;
    const value = hooks.spreadNew(type)(argumentsOf(pairs));
    tracker.pending = undefined;
    if (type === Date) computedOrigin({ site, pairs }, value);
    if (type === Set && isArray(pairs[0])) {
      for (const [item, [first]] of originsByValue(pairsOf(pairs[0]))) entriesOf(value).set(item, first);
    }
    return value;
  },

  /** A function's first act: it takes its arguments' origins. */
  enter() {
    const pairs = tracker.pending ?? NO_PAIRS;
    tracker.pending = undefined;
    return pairs;
  },

  leave: (site, value, origin) => withResult(value, needsOrigin(value) ? originAt(site, value, origin) : 0),

  /** For a function that returns nothing. */
  end(site) {
    tracker.result = { value: undefined, site, stage, position: currentCall.position };
  },
});
