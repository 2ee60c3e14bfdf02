// The models of the built-in functions that move values between arrays, objects, Maps and Sets.

const { concat: concatenate } = Array.prototype;

const arrayModel = (model) => (call) => (isArray(call.self) ? model(call) : withResult(callPlainly(call), 0));

/** An array's origins, as long as the array. */
function alignedOrigins(list) {
  const origins = originsOf(list);
  while (origins.length < list.length) origins.push(undefined);
  origins.length = list.length;
  return origins;
}

const keptOrigins = (site, pairs, first) =>
  argumentsOf(pairs).map((value, at) => (needsOrigin(value) ? originAt(site, value, pairs[2 * at + 1], first + at) : 0));

// These go by position alone, so the same call on the origins keeps them in step.
function byPosition(firstItem) {
  return arrayModel((call) => {
    const { site, callee, self, pairs } = call;
    const items = keptOrigins(site, pairs.slice(2 * firstItem), firstItem + 1);
    if (!storedOrigins.has(self) && !items.some(Boolean)) return withResult(callPlainly(call), 0);
    const origins = alignedOrigins(self);
    const value = callPlainly(call);
    const moved = applyAll(callee, origins, [...argumentsOf(pairs).slice(0, firstItem), ...items]);
    if (isArray(value) && isArray(moved) && value !== self) storedOrigins.set(value, moved);
    return withResult(value, needsOrigin(value) ? originAt(site, value, moved) : 0);
  });
}

addModel(Array.prototype, "push unshift pop shift reverse toReversed", byPosition(0));
addModel(Array.prototype, "at", byPosition(1));
addModel(Array.prototype, "slice splice toSpliced", byPosition(2));
addModel(Array.prototype, "concat", arrayModel((call) => {
  const value = callPlainly(call);
  const kept = keptOrigins(call.site, call.pairs, 1);
  const more = argumentsOf(call.pairs).map((item, at) => (isArray(item) ? alignedOrigins(item) : kept[at]));
  storedOrigins.set(value, applyAll(concatenate, alignedOrigins(call.self), more));
  return withResult(value, 0);
}));

// These call a function with each item. `collect` gets the result, and for each call the item's
// origin, what the function returned, and the origin of that.
function withCallback(collect) {
  return arrayModel((call) => {
    const { site, callee, self, pairs } = call;
    if (typeof pairs[0] !== "function") return withResult(callPlainly(call), 0);
    const calls = [];
    const value = callee.call(self, (item, at, list) => {
      const origin = needsOrigin(item) && originIn(list, at, item);
      const answer = invoke(site, pairs[0], pairs[2], 0, [item, origin, at, 0, list, 0]);
      if (collect) calls[at] = [origin, answer, tracker.result];
      return answer;
    });
    const origin = collect?.(value, calls);
    return withResult(value, needsOrigin(value) ? originAt(site, value, origin) : 0);
  });
}

addModel(Array.prototype, "some every findIndex findLastIndex", withCallback());

// It is in the innermost loop of most reducers, so it does no more than it must.
addModel(Array.prototype, "forEach", (call) => {
  const [callback, , receiver] = call.pairs;
  if (!isArray(call.self) || typeof callback !== "function" || models.has(callback)) return withCallback()(call);
  call.self.forEach((item, at, list) => {
    tracker.pending = [item, needsOrigin(item) && originIn(list, at, item)];
    callback.call(receiver, item, at, list);
  });
  tracker.pending = tracker.result = undefined;
});
addModel(Array.prototype, "indexOf includes", ({ callee, self, pairs }) => {
  tracker.result = 0;
  return pairs.length === 2 ? callee.call(self, pairs[0]) : applyAll(callee, self, argumentsOf(pairs));
});
addModel(Array.prototype, "find findLast", withCallback((value, calls) => calls.find((each) => each?.[1])?.[0]));
addModel(Array.prototype, "map", withCallback((list, calls) => void storedOrigins.set(list, calls.map((each) => each[2]))));
addModel(Array.prototype, "filter", withCallback((list, calls) => {
  storedOrigins.set(list, calls.filter((each) => each[1]).map((each) => each[0]));
}));
addModel(Array.prototype, "flatMap", withCallback((list, calls) => {
  storedOrigins.set(list, calls.flatMap(([, answer, origin]) => (isArray(answer) ? alignedOrigins(answer) : [origin])));
}));
addModel(Array.prototype, "reduce reduceRight", arrayModel((call) => {
  const { site, callee, self, pairs } = call;
  if (typeof pairs[0] !== "function") return withResult(callPlainly(call), 0);
  const first = callee === Array.prototype.reduce ? 0 : self.length - 1;
  let origin = pairs.length > 2 ? pairs[3] : originIn(self, first, self[first]);
  const step = (total, item, at, list) => {
    const itemOrigin = needsOrigin(item) && originIn(list, at, item);
    const answer = invoke(site, pairs[0], undefined, 0, [total, origin, item, itemOrigin, at, 0, list, 0]);
    origin = tracker.result;
    return answer;
  };
  const value = callee.call(self, step, ...argumentsOf(pairs).slice(1));
  return withResult(value, origin);
}));

// A Map keeps an origin for each key, and a Set for each member, from when it was first added.
const entryOrigins = new WeakMap();
const entriesOf = (owner) => entryOrigins.get(owner) ?? entryOrigins.set(owner, new Map()).get(owner);

addModel(Map.prototype, "set", (call) => {
  const value = callPlainly(call);
  entriesOf(call.self).set(call.pairs[0], keptOrigins(call.site, call.pairs, 1)[1]);
  return withResult(value, 0);
});
addModel(Map.prototype, "get", (call) => {
  const value = callPlainly(call);
  return withResult(value, needsOrigin(value) ? originAt(call.site, value, entriesOf(call.self).get(call.pairs[0])) : 0);
});
addModel(Set.prototype, "add", (call) => {
  const isNew = !call.self.has(call.pairs[0]);
  if (isNew) entriesOf(call.self).set(call.pairs[0], keptOrigins(call.site, call.pairs, 1)[0]);
  return withResult(callPlainly(call), 0);
});

/** Each value in a collection, then its origin, in the order in which it lists them. */
function itemPairs(owner) {
  if (owner instanceof Set) return [...owner].flatMap((item) => [item, entriesOf(owner).get(item)]);
  if (!isObject(owner) || isArray(owner) || owner[Symbol.iterator]) return pairsOf(owner);
  return namesOf(owner).flatMap((name) => [owner[name], originIn(owner, name, owner[name])]);
}

/** For each value that needs an origin, those of its occurrences, in order. */
function originsByValue(pairs) {
  const found = new Map();
  for (let at = 0; at < pairs.length; at += 2) {
    if (needsOrigin(pairs[at])) (found.get(pairs[at]) ?? found.set(pairs[at], []).get(pairs[at])).push(pairs[at + 1]);
  }
  return found;
}

// These keep equal values in their order, and drop only later ones.
const byValue = (pairsIn) => (call) => {
  const waiting = originsByValue(pairsIn(call));
  const value = callPlainly(call);
  for (const origins of waiting.values()) origins.reverse();
  if (isArray(value)) storedOrigins.set(value, value.map((item) => waiting.get(item)?.pop()));
  return withResult(value, 0);
};

const flatPairs = (list) => list.flatMap((item, at) => (isArray(item) ? flatPairs(item) : [item, originIn(list, at, item)]));
const isListed = (value) => isArray(value) || value instanceof Set || (isObject(value) && !value[Symbol.iterator]);
const ofArgument = ({ pairs }) => (pairs.length === 2 && isListed(pairs[0]) ? itemPairs(pairs[0]) : []);

addModel(Array.prototype, "sort toSorted", arrayModel(byValue(({ self }) => pairsOf(self))));
addModel(Array.prototype, "flat", arrayModel(byValue(({ self }) => flatPairs(self))));
addModel(Array, "from unique", byValue(ofArgument));
addModel(Object, "values", byValue(ofArgument));

/** The origin of a field's name, if that may be odd. */
function nameOrigin(owner, name) {
  return isObject(owner) && hasOddWord(name) ? originIn(owner, NAME_MARK + name, name) : undefined;
}

function merge(target, source) {
  if (!isObject(target) || !isPlain(source)) return;
  for (const name of namesOf(source)) {
    if (needsOrigin(source[name])) originsOf(target)[name] = originIn(source, name, source[name]);
    if (hasOddWord(name)) originsOf(target)[NAME_MARK + name] = nameOrigin(source, name);
  }
}

const withParts = (model) => (call) => {
  const value = callPlainly(call);
  model(value, ...argumentsOf(call.pairs));
  return withResult(value, 0);
};

addModel(Object, "assign extend merge", withParts((target, ...sources) => sources.forEach((each) => merge(target, each))));
addModel(Object, "keys keySet", withParts((names, owner) => storedOrigins.set(names, names.map((name) => nameOrigin(owner, name)))));
addModel(Object, "entries", withParts((entries, owner) => {
  if (!isObject(owner)) return;
  for (const entry of entries) storedOrigins.set(entry, [nameOrigin(owner, entry[0]), originIn(owner, ...entry)]);
}));
addModel(Object, "fromEntries", withParts((made, entries) => {
  for (const entry of isArray(entries) ? entries : []) originsOf(made)[entry[0]] = originIn(entry, 1, entry[1]);
}));
