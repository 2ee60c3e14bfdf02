// The models of the built-in functions that move values between arrays, objects, Maps and Sets.

const { concat: concatenate } = Array.prototype;

const arrayModel = (model) => (call) => (isArray(call.self) ? model(call) : withResult(callPlainly(call), 0));

/** An array's trails, as long as the array. */
function alignedTrails(list) {
  const trails = trailsOf(list);
  while (trails.length < list.length) trails.push(undefined);
  trails.length = list.length;
  return trails;
}

const keptTrails = (site, pairs, first) =>
  argumentsOf(pairs).map((value, at) => (needsTrail(value) ? trailAt(site, value, pairs[2 * at + 1], first + at) : 0));

// These go by position alone, so the same call on the trails keeps them in step.
function byPosition(firstItem) {
  return arrayModel((call) => {
    const { site, callee, self, pairs } = call;
    const items = keptTrails(site, pairs.slice(2 * firstItem), firstItem + 1);
    if (!storedTrails.has(self) && !items.some(Boolean)) return withResult(callPlainly(call), 0);
    const trails = alignedTrails(self);
    const value = callPlainly(call);
    const moved = applyAll(callee, trails, [...argumentsOf(pairs).slice(0, firstItem), ...items]);
    if (isArray(value) && isArray(moved) && value !== self) storedTrails.set(value, moved);
    return withResult(value, needsTrail(value) ? trailAt(site, value, moved) : 0);
  });
}

addModel(Array.prototype, "push unshift pop shift reverse toReversed", byPosition(0));
addModel(Array.prototype, "at", byPosition(1));
addModel(Array.prototype, "slice splice toSpliced", byPosition(2));
addModel(Array.prototype, "concat", arrayModel((call) => {
  const value = callPlainly(call);
  const kept = keptTrails(call.site, call.pairs, 1);
  const more = argumentsOf(call.pairs).map((item, at) => (isArray(item) ? alignedTrails(item) : kept[at]));
  storedTrails.set(value, applyAll(concatenate, alignedTrails(call.self), more));
  return withResult(value, 0);
}));

// These call a function with each item. `collect` gets the result, and for each call the item's
// trail, what the function returned, and the trail of that.
function withCallback(collect) {
  return arrayModel((call) => {
    const { site, callee, self, pairs } = call;
    if (typeof pairs[0] !== "function") return withResult(callPlainly(call), 0);
    const calls = [];
    const value = callee.call(self, (item, at, list) => {
      const trail = needsTrail(item) && trailIn(list, at, item);
      const answer = invoke(site, pairs[0], pairs[2], 0, [item, trail, at, 0, list, 0]);
      if (collect) calls[at] = [trail, answer, origins.result];
      return answer;
    });
    const trail = collect?.(value, calls);
    return withResult(value, needsTrail(value) ? trailAt(site, value, trail) : 0);
  });
}

addModel(Array.prototype, "some every findIndex findLastIndex", withCallback());

// It is in the innermost loop of most reducers, so it does no more than it must.
addModel(Array.prototype, "forEach", (call) => {
  const [callback, , receiver] = call.pairs;
  if (!isArray(call.self) || typeof callback !== "function" || models.has(callback)) return withCallback()(call);
  call.self.forEach((item, at, list) => {
    origins.pending = [item, needsTrail(item) && trailIn(list, at, item)];
    callback.call(receiver, item, at, list);
  });
  origins.pending = origins.result = undefined;
});
addModel(Array.prototype, "indexOf includes", ({ callee, self, pairs }) => {
  origins.result = 0;
  return pairs.length === 2 ? callee.call(self, pairs[0]) : applyAll(callee, self, argumentsOf(pairs));
});
addModel(Array.prototype, "find findLast", withCallback((value, calls) => calls.find((each) => each?.[1])?.[0]));
addModel(Array.prototype, "map", withCallback((list, calls) => void storedTrails.set(list, calls.map((each) => each[2]))));
addModel(Array.prototype, "filter", withCallback((list, calls) => {
  storedTrails.set(list, calls.filter((each) => each[1]).map((each) => each[0]));
}));
addModel(Array.prototype, "flatMap", withCallback((list, calls) => {
  storedTrails.set(list, calls.flatMap(([, answer, trail]) => (isArray(answer) ? alignedTrails(answer) : [trail])));
}));
addModel(Array.prototype, "reduce reduceRight", arrayModel((call) => {
  const { site, callee, self, pairs } = call;
  if (typeof pairs[0] !== "function") return withResult(callPlainly(call), 0);
  const first = callee === Array.prototype.reduce ? 0 : self.length - 1;
  let trail = pairs.length > 2 ? pairs[3] : trailIn(self, first, self[first]);
  const step = (total, item, at, list) => {
    const itemTrail = needsTrail(item) && trailIn(list, at, item);
    const answer = invoke(site, pairs[0], undefined, 0, [total, trail, item, itemTrail, at, 0, list, 0]);
    trail = origins.result;
    return answer;
  };
  const value = callee.call(self, step, ...argumentsOf(pairs).slice(1));
  return withResult(value, trail);
}));

// A Map keeps a trail for each key, and a Set for each member, from when it was first added.
const entryTrails = new WeakMap();
const entriesOf = (owner) => entryTrails.get(owner) ?? entryTrails.set(owner, new Map()).get(owner);

addModel(Map.prototype, "set", (call) => {
  const value = callPlainly(call);
  entriesOf(call.self).set(call.pairs[0], keptTrails(call.site, call.pairs, 1)[1]);
  return withResult(value, 0);
});
addModel(Map.prototype, "get", (call) => {
  const value = callPlainly(call);
  return withResult(value, needsTrail(value) ? trailAt(call.site, value, entriesOf(call.self).get(call.pairs[0])) : 0);
});
addModel(Set.prototype, "add", (call) => {
  const isNew = !call.self.has(call.pairs[0]);
  if (isNew) entriesOf(call.self).set(call.pairs[0], keptTrails(call.site, call.pairs, 1)[0]);
  return withResult(callPlainly(call), 0);
});

/** Each value in a collection, then its trail, in the order in which it lists them. */
function itemPairs(owner) {
  if (owner instanceof Set) return [...owner].flatMap((item) => [item, entriesOf(owner).get(item)]);
  if (!isObject(owner) || isArray(owner) || owner[Symbol.iterator]) return pairsOf(owner);
  return namesOf(owner).flatMap((name) => [owner[name], trailIn(owner, name, owner[name])]);
}

/** For each value that needs a trail, those of its occurrences, in order. */
function trailsByValue(pairs) {
  const found = new Map();
  for (let at = 0; at < pairs.length; at += 2) {
    if (needsTrail(pairs[at])) (found.get(pairs[at]) ?? found.set(pairs[at], []).get(pairs[at])).push(pairs[at + 1]);
  }
  return found;
}

// These keep equal values in their order, and drop only later ones.
const byValue = (pairsIn) => (call) => {
  const waiting = trailsByValue(pairsIn(call));
  const value = callPlainly(call);
  for (const trails of waiting.values()) trails.reverse();
  if (isArray(value)) storedTrails.set(value, value.map((item) => waiting.get(item)?.pop()));
  return withResult(value, 0);
};

const flatPairs = (list) => list.flatMap((item, at) => (isArray(item) ? flatPairs(item) : [item, trailIn(list, at, item)]));
const isListed = (value) => isArray(value) || value instanceof Set || (isObject(value) && !value[Symbol.iterator]);
const ofArgument = ({ pairs }) => (pairs.length === 2 && isListed(pairs[0]) ? itemPairs(pairs[0]) : []);

addModel(Array.prototype, "sort toSorted", arrayModel(byValue(({ self }) => pairsOf(self))));
addModel(Array.prototype, "flat", arrayModel(byValue(({ self }) => flatPairs(self))));
addModel(Array, "from unique", byValue(ofArgument));
addModel(Object, "values", byValue(ofArgument));

/** The trail of a field's name, if that may be odd. */
function nameTrail(owner, name) {
  return isObject(owner) && hasOddWord(name) ? trailIn(owner, NAME_MARK + name, name) : undefined;
}

function merge(target, source) {
  if (!isObject(target) || !isPlain(source)) return;
  for (const name of namesOf(source)) {
    if (needsTrail(source[name])) trailsOf(target)[name] = trailIn(source, name, source[name]);
    if (hasOddWord(name)) trailsOf(target)[NAME_MARK + name] = nameTrail(source, name);
  }
}

const withParts = (model) => (call) => {
  const value = callPlainly(call);
  model(value, ...argumentsOf(call.pairs));
  return withResult(value, 0);
};

addModel(Object, "assign extend merge", withParts((target, ...sources) => sources.forEach((each) => merge(target, each))));
addModel(Object, "keys keySet", withParts((names, owner) => storedTrails.set(names, names.map((name) => nameTrail(owner, name)))));
addModel(Object, "entries", withParts((entries, owner) => {
  if (!isObject(owner)) return;
  for (const entry of entries) storedTrails.set(entry, [nameTrail(owner, entry[0]), trailIn(owner, ...entry)]);
}));
addModel(Object, "fromEntries", withParts((made, entries) => {
  for (const entry of isArray(entries) ? entries : []) trailsOf(made)[entry[0]] = trailIn(entry, 1, entry[1]);
}));
