// The built-ins that the language leaves open, or that QuickJS limits, made to act as MongoDB's do.

// Sorting. Old comparators such as `a > b` never give a negative number, so what they do depends on
// the algorithm. This one asks the same questions as MongoDB's: an insertion sort of short runs,
// then merges, and only ever whether the earlier item belongs after the later one.
const nativeSort = Array.prototype.sort;

function mergeSort(items, compare, shortRun = items.length > 8 ? 4 : items.length) {
  const count = items.length;
  for (let i = 1; i < count; i++) {
    const item = items[i];
    const first = i - (i % shortRun);
    let at = i;
    while (at > first && compare(items[at - 1], item) > 0) items[at] = items[--at];
    items[at] = item;
  }
  for (let run = shortRun; run < count; run *= 2) {
    for (let middle = run; middle < count; middle += 2 * run) {
      if (!(compare(items[middle - 1], items[middle]) > 0)) continue;
      const earlier = items.slice(middle - run, middle);
      const end = middle + run < count ? middle + run : count;
      let left = 0, right = middle, to = middle - run;
      for (let a = earlier[0], b = items[right]; ; ) {
        if (compare(a, b) > 0) {
          items[to++] = b;
          if (++right === end) break;
          b = items[right];
        } else {
          items[to++] = a;
          if (++left === run) break;
          a = earlier[left];
        }
      }
      while (left < run) items[to++] = earlier[left++];
    }
  }
  return items;
}

const { filter, includes, slice } = Array.prototype;
const plainExec = RegExp.prototype.exec;

// MongoDB sorts in runs of three if the comparator only subtracts one argument from the other. That
// shows where one is NaN. `void 0;` is from instrumentation.py.
const FILLER = String.raw`(?:[\s(){};]|=>|return\b|void 0;|["']use strict["']|//.*\n|/\*(?:[^*]|\*(?!/))*\*/)*`;
const SUBTRACTION = new RegExp(String.raw`^[\w$\s]*\(\s*([\w$]+)\s*,\s*([\w$]+)${FILLER}(?:\1\s*-\s*\2|\2\s*-\s*\1)${FILLER}$`);
const { toString: sourceOf } = Function.prototype;

const subtractions = new Map(); // Whether each comparator's text is one.
const MANY_NUMBERS = 24;

function isSubtraction(compare) {
  const source = sourceOf.call(compare);
  if (!subtractions.has(source)) subtractions.set(source, plainExec.call(SUBTRACTION, source) !== null);
  return subtractions.get(source);
}

/** Any sort agrees on numbers, bar NaN and -0. Undefined if there is anything else. */
function sortedNumbers(list, compare) {
  for (let i = 0; i < list.length; i++) {
    const item = list[i];
    if (typeof item !== "number" || !(item || 1 / item > 0)) return undefined;
  }
  const sign = compare(2, 1); // Its text may lack a `return`.
  const sorted = sign ? nativeTypedSort.call(new Float64Array(list)) : undefined;
  return sign < 0 ? sorted.reverse() : sorted;
}

/** `mergeSort` for one run. Undefined where the length of the runs would show, or an item is. */
function sortedFew(list, compare) {
  const items = [];
  for (let i = 0; i < list.length; i++) {
    if (list[i] === undefined) return undefined;
    items.push(list[i]);
  }
  for (let i = 1; i < items.length; i++) {
    const item = items[i];
    let at = i;
    let order;
    while (at > 0 && (order = compare(items[at - 1], item)) > 0) items[at] = items[--at];
    items[at] = item;
    if (order !== order && items.length > 3 && isSubtraction(compare)) return undefined;
  }
  return items;
}

function sortedItems(list, compare) {
  const subtracts = list.length > 3 && isSubtraction(compare);
  const numbers = subtracts && list.length >= MANY_NUMBERS && isArray(list) && sortedNumbers(list, compare);
  if (numbers) return numbers;
  if (!includes.call(list, undefined)) return mergeSort(slice.call(list), compare, subtracts ? 3 : undefined);
  const items = filter.call(list, () => true);
  if (!subtracts) return mergeSort(items, (a, b) => b !== undefined && (a === undefined || compare(a, b)));
  const defined = mergeSort(items.filter((item) => item !== undefined), compare, 3);
  return items.map((item, at) => defined[at]);
}

provide(Array.prototype, {
  sort(compare) {
    if (typeof compare !== "function") return nativeSort.call(this, compare);
    const items = (this.length <= 8 && sortedFew(this, compare)) || sortedItems(this, compare);
    const count = items.length;
    for (let i = 0; i < count; i++) this[i] = items[i];
    for (let i = count; i < this.length; i++) delete this[i];
    return this;
  },
  toSorted(compare) { return Array.from(this).sort(compare); },
});

const typedArrays = Object.getPrototypeOf(Int8Array.prototype);
const nativeTypedSort = typedArrays.sort;
provide(typedArrays, {
  sort(compare) {
    if (typeof compare !== "function") return nativeTypedSort.call(this, compare);
    return mergeSort(this, compare);
  },
  toSorted(compare) { return this.slice().sort(compare); },
});

// Calls with many arguments. QuickJS's `apply` takes 65,535, but those bound earlier do not count.
const { apply: applyNatively } = Reflect;
const ARGUMENTS_AT_ONCE = 65_000;
const MOST_ARGUMENTS = 500_000; // As in MongoDB.

// Reduce gets all of a key's values here, where a server gives it batches. So these have no limit.
const inTurn = (callee, self, lists) => lists.map((list) => applyNatively(callee, self, list));
const ofResults = (callee, self, lists) => applyNatively(callee, self, inTurn(callee, self, lists));
const IN_PARTS = new Map([
  [Math.max, ofResults],
  [Math.min, ofResults],
  [Array.prototype.push, (callee, self, lists) => inTurn(callee, self, lists).pop()],
  [Array.prototype.concat, (callee, self, lists) => applyNatively(callee, self, inTurn(callee, [], lists))],
  [Object.assign, (callee, self, lists) => lists.reduce((target, list) => callee(target, ...list), lists[0].shift())],
]);

function inLists(values) {
  const lists = [];
  for (let at = 0; at < values.length; at += ARGUMENTS_AT_ONCE) {
    lists.push(slice.call(values, at, at + ARGUMENTS_AT_ONCE));
  }
  return lists;
}

function bindAll(callee, self, values) {
  if (values.length > MOST_ARGUMENTS) throw new RangeError("a call takes at most 500,000 arguments");
  return inLists(values).reduce((bound, list) => Function.prototype.bind.call(bound, self, ...list), callee);
}

function applyAll(callee, self, values) {
  if (!(values.length > ARGUMENTS_AT_ONCE)) return applyNatively(callee, self, values);
  return IN_PARTS.has(callee) ? IN_PARTS.get(callee)(callee, self, inLists(values)) : bindAll(callee, self, values)();
}

provide(Function.prototype, {
  apply(self, values) {
    return values?.length > ARGUMENTS_AT_ONCE ? applyAll(this, self, values) : applyNatively(this, self, values ?? []);
  },
});

// core/javascript/runtime/instrumentation.py turns a call that spreads its arguments into calls of these.
const receivers = [];
Object.assign(hooks, {
  spread(callee, isOptional, self) {
    if (isOptional && callee == null) return undefined;
    return (values) => (values.length > ARGUMENTS_AT_ONCE ? applyAll : applyNatively)(callee, self, values);
  },
  receiver: (self) => (receivers.push(self), self),
  spreadMethod(callee, isOptional) {
    const self = receivers.pop();
    return self == null ? undefined : hooks.spread(callee, isOptional, self);
  },
  spreadNew: (type) => (values) => new (bindAll(type, undefined, values))(),
});

const nativeCubeRoot = Math.cbrt;
provide(Math, {
  cbrt(number) {
    const root = nativeCubeRoot(number);
    return Math.round(root) ** 3 === Number(number) ? Math.round(root) : root;
  },
});

provide(String.prototype, {
  /** MongoDB's engine has no locales, and subtracts the first code units that differ. */
  localeCompare(other) {
    const left = typeof this === "string" ? this : `${this}`;
    const right = typeof other === "string" ? other : `${other}`;
    if (left === right) return 0;
    let at = 0;
    while (at < left.length && left[at] === right[at]) at++;
    return left.charCodeAt(at) - right.charCodeAt(at) || left.length - right.length;
  },
});

// QuickJS compiles a pattern again for each split, and then tries it at each place in turn. One such
// as /\s+/ mostly meets single spaces alone, and splitting at those is several times quicker.
const nativeSplit = RegExp.prototype[Symbol.split];
const ONE_CLASS = /^(\\[sWD]| |\[(?:[^\\\]]|\\.)+\])(\+?)$/;
const MOST_SEPARATORS = 256;
const otherSeparators = new Map(); // By a pattern's source: what finds any but a single space, or null.

function otherSeparatorsOf(source) {
  if (!otherSeparators.has(source) && otherSeparators.size < MOST_SEPARATORS) {
    const [, characters, repeats] = plainExec.call(ONE_CLASS, source) ?? [];
    const hasSpace = characters && plainExec.call(new RegExp(characters), " ");
    otherSeparators.set(source, hasSpace ? new RegExp(`${characters}(?:(?<! )${repeats && "| "})`) : null);
  }
  return otherSeparators.get(source);
}

defineProperty(RegExp.prototype, Symbol.split, {
  value(text, limit) {
    const isUsual = typeof text === "string" && this.exec === plainExec && !(this.ignoreCase || this.unicode || this.unicodeSets);
    const others = isUsual && otherSeparatorsOf(this.source);
    return others && !plainExec.call(others, text) ? text.split(" ", limit) : nativeSplit.call(this, text, limit);
  },
});

// Older code reads RegExp.$1 and its kin, which QuickJS lacks. Keeping them slows every match, so
// that starts only once some code may read one.
const MAY_READ_LAST_MATCH = /(?<!instanceof\s+)\bRegExp\b(?!\s*\()|\.\s*(\$[1-9_]|lastMatch|lastParen|(left|right)Context)\b/;
let lastMatch = null;

const forgetLastMatch = () => void (lastMatch = null);

function rememberMatches() {
  if (RegExp.prototype.exec !== plainExec) return;
  provide(RegExp.prototype, {
    exec(text) {
      const match = plainExec.call(this, text);
      if (match) lastMatch = Object.assign([...match], { index: match.index, input: match.input });
      return match;
    },
  });
  const remember = (names, read) => {
    const get = () => (lastMatch && read(lastMatch)) ?? "";
    for (const name of names) defineProperty(RegExp, name, { get, configurable: true });
  };
  for (let group = 1; group <= 9; group++) remember([`$${group}`], (match) => match[group]);
  remember(["lastMatch", "$&"], (match) => match[0]);
  remember(["lastParen", "$+"], (match) => match.slice(1).at(-1));
  remember(["input", "$_"], (match) => match.input);
  remember(["leftContext", "$`"], (match) => match.input.slice(0, match.index));
  remember(["rightContext", "$'"], (match) => match.input.slice(match.index + match[0].length));
}
