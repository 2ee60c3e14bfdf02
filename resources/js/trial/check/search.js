// The search for a fault. Each trial stops at a count of work; the clock is only a backstop.

const ROUNDS = 96;
const OTHER_SEEDS = 12;
const OUTPUT_SHARE = 0.25;
const MADE_SHARE = 0.1;

const tried = { fresh: 0, groupings: 0, orders: 0, lone: 0, runs: 0, made: 0, random: 0, wasCut: false };
let keepsState = false;
let beginShrinking; // Makes the `mayGoOn` for shrinking a counterexample.

/** A test of whether work and time are left. */
function budget(work, deadline) {
  const last = calls.work + work;
  return () => {
    if (calls.work >= last) return false;
    if (realNow() < deadline) return true;
    tried.wasCut = true;
    return false;
  };
}

/** The path to where two outcomes differ, or null. */
function mismatchOf(a, b) {
  if (a.failed || b.failed) return a.failed === b.failed ? null : [];
  return difference(a.value, b.value);
}

function inWords(outcome) {
  if (!outcome) return { missing: true };
  if (!outcome.failed) return { value: shown(outcome.value) };
  const line = lineIn(outcome.stage, outcome.error);
  return { stage: outcome.stage, line, reason: reasonOf(outcome.error).slice(0, 200).toWellFormed() };
}

/** Both outcomes in words; and where they differ, if that was left out of their text. */
function contrast(usual, other) {
  const words = { usual: inWords(usual), other: inWords(other) };
  if (words.usual.value === undefined || words.usual.value !== words.other.value) return words;
  const path = mismatchOf(usual, other);
  const parts = [usual, other].map(({ value }) => partAt(value, path));
  if (parts.every((part) => typeof part === "string")) {
    const start = parts[0].split("").findIndex((character, i) => character !== parts[1][i]);
    const from = Math.max((start < 0 ? parts[0].length : start) - 10, 0);
    parts.forEach((part, i) => (parts[i] = (from ? "…" : "") + part.slice(from)));
  }
  return { ...words, place: [path.join("."), ...parts.map((part) => shown(part))] };
}

const named = (group) => ({ keyText: group.keyText, key: shown(keyOf(group)) });

/** Whether this part of the outcome is the same whatever random numbers reduce draws. */
function ignoresSeed(group, plan, outcome, path) {
  const isSame = range(1, outcome.usedRandom ? OTHER_SEEDS + 1 : 1).every((seed) => {
    calls.seed = Math.imul(seed, 0x9e3779b1);
    resetState();
    const again = outcomeOf(group, plan, false, iterationLimit(outcome.iterations, 0));
    const [first, second] = [outcome, again].map(({ value }) => partAt(value, path));
    return again.failed === outcome.failed && !difference(first, second);
  });
  calls.seed = 0;
  if (!isSame) tried.random++;
  return isSame;
}

/** Both outcomes, each from fresh variables, if the plan gives another row than its plain form. */
function planMismatch(group, plan, plainOf) {
  const plain = plainOf(plan);
  resetState();
  const usual = outcomeOf(group, plain, false, iterationLimitOf(group));
  if (usual.failed && !(plan === 0 && isSkipped(plain))) return null;
  resetState();
  const other = outcomeOf(group, plan, false, iterationLimit(usual.iterations, plain.length));
  const path = mismatchOf(usual, other);
  const isReal = path && ignoresSeed(group, plain, usual, path) && ignoresSeed(group, plan, other, path);
  return isReal ? { plain, usual, other } : null;
}

function planInWords(group, plan) {
  if (!isArray(plan)) return shown(group.values[plan]);
  const part = (each) => (isArray(each) ? `reduce(${planInWords(group, each)})` : planInWords(group, each));
  return `[${listed(plan, part)}]`;
}

function beforeFinalize(group, plan) {
  return attemptWithin(iterationLimitOf(group), () => reducedBy(group, plan, true));
}

/** Whether adding the values in another way explains the difference between what reduce returns. */
function isRounding(group, plain, plan) {
  const [a, b] = [plain, plan].map((each) => beforeFinalize(group, each));
  const largest = plain.reduce((sum, at) => sum + largestNumber(group.values[at]), 0);
  const slack = largest * plain.length * Number.EPSILON;
  return isArray(plan) && !a.failed && !b.failed && !difference(a.value, b.value, slack);
}

function shapeOf(group, plan) {
  const others = evenSample([...inputGroups.values()], 200).flatMap(({ values }) => evenSample(values, 5));
  const emitted = [...leavesOf(plan).map((at) => group.values[at]), ...others];
  const innermost = (part) => (part.some(isArray) ? part.filter(isArray).flatMap(innermost) : [part]);
  for (const part of [...innermost(plan).slice(0, 20), leavesOf(plan)]) {
    const result = beforeFinalize(group, part);
    const change = !result.failed && shapeChange(result.value, emitted);
    if (change) return change;
  }
  return null;
}

/** The facts of a fault, on the smallest plan that shows it. */
function faultOf(group, plan, { kind, plainOf }) {
  const mayShrink = beginShrinking();
  if (isArray(plan)) plan = shrinkPlan(plan, (each) => planMismatch(group, each, plainOf), mayShrink);
  const mismatch = planMismatch(group, plan, plainOf);
  if (!mismatch) return null;
  const { plain, usual, other } = mismatch;
  const changed = changedNames();
  const fresh = outcomeOf(group, plan, true, iterationLimit(usual.iterations, plain.length));
  const plans = { ...named(group), plain: planInWords(group, plain), plan: planInWords(group, plan) };
  if (mismatchOf(other, fresh)) return { kind: "state", ...plans, changed, ...contrast(other, fresh) };
  const shape = kind === "re-reduce" ? shapeOf(group, plan) : null;
  const rounds = isRounding(group, plain, plan);
  return { kind: shape ? "shape" : kind, ...plans, shape, rounds, ...contrast(usual, other) };
}

/** Round by round, so that every key gets a first plan before any gets a second. */
function planFault(groups, trial, work, deadline) {
  const [hasTime, hasWork] = [budget(Infinity, deadline), budget(work, deadline)];
  const planFor = withoutRepeats(trial.planFor);
  for (let round = 0; round < ROUNDS; round++) {
    const mayGoOn = round < trial.fullRounds ? hasTime : hasWork;
    let [size, plan] = [0, null];
    for (let i = 0; i < groups.length; i++) {
      const group = groups[i];
      if (group.values.length !== size) plan = planFor((size = group.values.length), round);
      if (plan === null) {
        i = group.lastOfItsSize;
        continue;
      }
      if (!mayGoOn()) return null;
      tried[trial.count]++;
      if (keepsState) resetState();
      const other = outcomeOf(group, plan, false, iterationLimitOf(group));
      const usual = isSkipped(group.values) ? outcomeOf(group, [0], true, iterationLimitOf(group)) : group.outcome;
      if (!mismatchOf(usual, other)) continue;
      if (!other.usedRandom) keepsState ||= changedNames().length > 0;
      // The same kind of plan often shows the fault on a few values, which is far quicker to shrink.
      const fewer = [3, 20, 400].filter((n) => n * 10 < size).map((n) => trial.planFor(n, round));
      const shows = (each) => each !== null && planMismatch(group, each, trial.plainOf);
      const shortest = [...fewer, plan].find(shows);
      const fault = shortest !== undefined && faultOf(group, shortest, trial);
      if (fault) return fault;
    }
  }
  return null;
}

const inInputOrder = (plan) => leavesOf(plan).sort((a, b) => a - b);
const skipping = (n, round) => (n === 1 && round === 0 ? 0 : null);

// `share` is of the work, but every key gets the `fullRounds`: the size of the input bounds those.
// A grouping is always compared with the same values in the same order.
const REGROUPING = { kind: "re-reduce", count: "groupings", plainOf: leavesOf };
const TRIALS = [
  { ...REGROUPING, planFor: grouping, share: 0.5, fullRounds: 3 },
  { kind: "order", count: "orders", plainOf: inInputOrder, planFor: ordering, share: 0.25, fullRounds: 1 },
  { ...REGROUPING, planFor: shuffledGrouping, share: 0.1, fullRounds: 0 },
  { kind: "single-value", count: "lone", plainOf: leavesOf, planFor: skipping, share: 0.15, fullRounds: 1 },
];

/** Sorts groups for `planFault`, which passes over all of a size that has no plan. */
function bySize(groups) {
  groups.sort((a, b) => a.values.length - b.values.length);
  for (let i = groups.length - 1; i >= 0; i--) {
    const isLast = groups[i + 1]?.values.length !== groups[i].values.length;
    groups[i].lastOfItsSize = isLast ? i : groups[i + 1].lastOfItsSize;
  }
  return groups;
}

entryPoints.search = (work, milliseconds, extraMilliseconds, reducesRows) => {
  const deadline = realNow() + milliseconds;
  const within = (share) => realNow() + (deadline - realNow()) * share;
  beginShrinking = () => {
    host("progress");
    return budget(4 * work, Math.max(deadline, realNow() + extraMilliseconds));
  };
  keepsState = changedNames().length > 0 || mayHideState;
  const all = [...inputGroups.values()];
  tried.wasCut = all.some(({ outcome }) => !outcome);
  const groups = bySize(all.filter(({ outcome }) => outcome && !outcome.failed));
  let fault = stateFault(budget(4 * work, within(0.5)));
  let left = reducesRows ? 1 + OUTPUT_SHARE : 1;
  for (const trial of TRIALS) {
    fault ??= planFault(groups, trial, work * trial.share, within(trial.share / left));
    left -= trial.share;
  }
  if (reducesRows) fault ??= outputFault(groups, budget(work * OUTPUT_SHARE, deadline));
  fault ??= largerGroupFault(groups, TRIALS[0], work * MADE_SHARE, deadline);
  const failedKeys = all.filter(({ outcome }) => outcome?.failed).length;
  return toJson({ fault, ...tried, keys: all.length, failedKeys });
};
