// Plans: the ways to reduce a key's values. A number is the value at that position, and an array is
// a call of reduce. So [[0, 1], 2] feeds one partial result back, and 0 skips reduce.

const MOST_LEVELS = 32;
const SERVER_BATCH = 100; // MongoDB 4.2 reduces a key whenever it has about so many values.

function range(start, end) {
  const positions = [];
  for (let i = start; i < end; i++) positions.push(i);
  return positions;
}

const leavesOf = (plan) => [plan].flat(Infinity);
const callOf = (parts) => (parts.length === 1 ? parts[0] : parts);
const hasLoneCall = (plan) => isArray(plan) && (plan.length === 1 || plan.some(hasLoneCall));

/** Gives whole numbers below a bound, the same ones for the same seed. */
function randomIntegers(seed) {
  let counter = Math.imul(seed, 0x9e3779b1);
  return (bound) => Math.floor(randomFraction((counter = nextRandomState(counter))) * bound);
}

function chunked(items, size) {
  return range(0, Math.ceil(items.length / size)).map((i) => items.slice(i * size, (i + 1) * size));
}

function folded(items, size, join) {
  const chunks = chunked(items, Math.max(size, Math.ceil(items.length / MOST_LEVELS)));
  return chunks.slice(1).reduce(join, callOf(chunks[0]));
}

function tree(items, width) {
  return items.length <= width ? items : tree(chunked(items, width).map(callOf), width);
}

function randomTree(items, random, allowsLone, levels = 1 + random(4)) {
  if (!levels) return items;
  const parts = [];
  const longest = 2 + random(random(2) ? items.length : 4);
  for (let start = 0; start < items.length; ) {
    const run = items.slice(start, (start += 1 + random(longest)));
    const staysRaw = random(3) === 0 || (!allowsLone && [1, items.length].includes(run.length));
    if (staysRaw) for (const item of run) parts.push(item);
    else parts.push(randomTree(run, random, allowsLone, levels - 1));
  }
  return parts;
}

/** Reduces the values from `start` to `end` first. */
function partial(items, start, end) {
  return [...items.slice(0, start), callOf(items.slice(start, end)), ...items.slice(end)];
}

function shuffled(items, random) {
  for (let i = items.length - 1; i > 0; i--) {
    const j = random(i + 1);
    [items[i], items[j]] = [items[j], items[i]];
  }
  return items;
}

// Each keeps the values in order. The likeliest to show a fault come first, since a large input has
// time for only a few.
const GROUPINGS = [
  (items, n) => partial(items, 0, Math.max(n - 1, 1)),
  (items, n) => partial(items, n >> 1, n),
  (items) => [items],
  (items) => tree(items, 2),
  (items) => items.map((item) => [item]),
  (items) => folded(items, 1, (done, more) => [done, ...more]),
  (items) => folded(items.reverse(), 1, (done, more) => [...more.reverse(), done]),
  (items, n) => chunked(items, Math.ceil(n / 2)).map(callOf),
  (items) => chunked(items, 2).map(callOf),
  (items, n) => partial(items, 0, Math.min(n, 2)),
  (items, n) => (n > 3 ? partial(items, 1, n - 1) : items),
  (items) => folded(items, SERVER_BATCH, (done, more) => [done, ...more]),
  (items) => tree(items, SERVER_BATCH),
  (items) => [[items[0]], ...items.slice(1)],
  (items) => [...items.slice(0, -1), items.slice(-1)],
  (items) => [[items]],
];

function grouping(n, round) {
  const items = range(0, n);
  const plan = GROUPINGS[round]?.(items, n) ?? randomTree(items, randomIntegers(round), round % 4 === 0);
  return isArray(plan) && plan.some(isArray) ? plan : null;
}

/** Reversed; then by turns shuffled, or with one value moved to the front or to the end. */
function ordering(n, round) {
  const items = range(0, n);
  if (round === 0) items.reverse();
  else if (round % 3 === 1) shuffled(items, randomIntegers(round));
  else if (round % 3 === 2) items.unshift(...items.splice(Math.ceil(round / 3) % n, 1));
  else items.push(...items.splice((round / 3) % n, 1));
  return items.some((item, i) => item !== i) ? items : null;
}

function shuffledGrouping(n, round) {
  const [plan, order] = [grouping(n, round), shuffled(range(0, n), randomIntegers(-1 - round))];
  const moved = (part) => (isArray(part) ? part.map(moved) : order[part]);
  return plan && order.some((item, i) => item !== i) ? moved(plan) : null;
}

/** `planFor`, without the plans that an earlier round has given. Only short lists have any. */
function withoutRepeats(planFor) {
  const [plans, seen] = [new Map(), new Set()];
  return (n, round) => {
    if (n > 16) return planFor(n, round);
    const name = round * 32 + n;
    if (!plans.has(name)) {
      const plan = planFor(n, round);
      plans.set(name, seen.has(toJson(plan)) ? null : plan);
      seen.add(toJson(plan));
    }
    return plans.get(name);
  };
}

/** Leaves out items, in ever shorter runs, for as long as `stillShows` the fault. */
function shrinkList(items, stillShows, mayGoOn) {
  for (let size = Math.ceil(items.length / 2); mayGoOn(); size = Math.ceil(size / 2)) {
    const before = items.length;
    for (let end = items.length; end > 0 && mayGoOn(); end -= size) {
      const rest = [...items.slice(0, Math.max(end - size, 0)), ...items.slice(end)];
      if (rest.length && stillShows(rest)) items = rest;
    }
    if (size <= 1 && items.length === before) break;
  }
  return items;
}

/** Every plan that has one call of reduce less. */
function* withOneCallLess(plan) {
  for (const [i, part] of plan.entries()) {
    if (!isArray(part)) continue;
    yield [...plan.slice(0, i), ...part, ...plan.slice(i + 1)];
    for (const simpler of withOneCallLess(part)) yield plan.with(i, simpler);
  }
}

/** A plan from which no value and no call can be taken. It gains no call with a lone value. */
function shrinkPlan(plan, stillShows, mayGoOn) {
  const allowsLone = hasLoneCall(plan);
  const pruned = (part, kept) => {
    if (!isArray(part)) return kept.has(part) ? part : null;
    const parts = part.map((each) => pruned(each, kept)).filter((each) => each !== null);
    return parts.length ? (allowsLone ? parts : callOf(parts)) : null;
  };
  const keeping = (leaves) => pruned(plan, new Set(leaves));
  const shows = (candidate) => isArray(candidate) && stillShows(candidate);
  for (let before; toJson(plan) !== before && mayGoOn(); ) {
    before = toJson(plan);
    plan = keeping(shrinkList(leavesOf(plan), (leaves) => shows(keeping(leaves)), mayGoOn));
    for (const simpler of withOneCallLess(plan)) {
      if (!mayGoOn()) break;
      if (!shows(simpler)) continue;
      plan = simpler;
      break;
    }
  }
  return plan;
}
