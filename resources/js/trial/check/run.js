// Running a job on the documents that were read, under any plan. Every call gets its own copies.

const inputTexts = [];
let emittedCount = 0;
let valueWork = 1;
let mappedAgain = false; // If so, the input's groups no longer show what lasting variables do.
let culprit = null;

observers.emit.push(() => {
  calls.work += CALL_WORK;
  if (targetGroups === inputGroups) emittedCount++;
});

// Rows are compared by value, so numbers' types are kept only if the job may ask for a size.
const documentAt = (position) => load(inputTexts[position], remembersArrays);

function mapInto(groups, position, isFresh, document = documentAt(position)) {
  calls.work += inputTexts[position].length / 8;
  beginCall(isFresh, Math.imul(position + 1, 0x9e3779b1));
  mapDocument(document, position, groups);
}

function reducedBy(group, plan, isFresh) {
  if (typeof plan === "number") return snapshot(group.values[plan], 0);
  const values = [];
  for (let i = 0; i < plan.length; i++) values.push(reducedBy(group, plan[i], isFresh));
  calls.work += plan.length * valueWork;
  beginCall(isFresh, calls.seed);
  return callForKey("reduce", group, values);
}

function finalized(group, value, isFresh) {
  if (!stages.finalize) return value;
  beginCall(isFresh, 0);
  return callForKey("finalize", group, value);
}

/** The `value` of an action, or how it `failed`. Its loops may take so many `iterations`. */
function attemptWithin(iterations, action) {
  const { iterations: before, draws } = calls;
  calls.lastIteration = before + iterations;
  const outcome = attempt(action);
  calls.lastIteration = Infinity;
  outcome.iterations = calls.iterations - before;
  outcome.usedRandom = calls.draws > draws;
  calls.work += outcome.iterations / 4;
  return outcome;
}

function outcomeOf(group, plan, isFresh, iterations) {
  return attemptWithin(iterations, () => finalized(group, reducedBy(group, plan, isFresh), isFresh));
}

/** How many iterations show that a loop is endless, where the plain call took `iterations`. */
const iterationLimit = (iterations, values) => 200_000 + 50 * iterations + 5 * values;

const iterationLimitOf = (group) => iterationLimit(group.iterations, group.values.length);

/** The plan that a run has for the values at these positions. */
const usualPlan = (positions) => (isSkipped(positions) ? positions[0] : positions);

/** Gives each group its `outcome`, as a run does: every key is reduced, then every key finalized. */
function finishGroups(groups, isFresh, mayGoOn = () => true) {
  const { iterations } = calls;
  for (const group of groups.values()) {
    const before = calls.iterations;
    if (!mayGoOn()) break;
    group.outcome = attempt(() => reducedBy(group, usualPlan(range(0, group.values.length)), isFresh));
    group.iterations = calls.iterations - before;
  }
  for (const group of stages.finalize ? groups.values() : []) {
    if (!group.outcome || group.outcome.failed) continue;
    const before = calls.iterations;
    group.outcome = attempt(() => finalized(group, group.outcome.value, isFresh));
    group.iterations += calls.iterations - before;
  }
  calls.work += (calls.iterations - iterations) / 4;
}

/** Maps a document from each line, until there are `most` values. Returns the counts so far. */
entryPoints.mapLines = (lines, most) => {
  for (const text of (remembersArrays ? host("typed", lines) : lines).split("\n")) {
    if (emittedCount >= most) break;
    culprit = text;
    mapInto(inputGroups, inputTexts.push(text) - 1, false);
  }
  return toJson([inputTexts.length, emittedCount]);
};

/** The document or key at which the job failed. */
entryPoints.culprit = () => culprit;

/** If few keys have several values: `count` documents, with just the fields that their keys depend on. */
entryPoints.keyFields = (count) => {
  if ([...inputGroups.values()].filter(({ values }) => values.length > 2).length >= count) return "[]";
  const keysOf = (position, without) => {
    const [groups, document] = [new Map(), documentAt(position)];
    if (without !== undefined) delete document[without];
    return attempt(() => (mapInto(groups, position, true, document), [...groups.keys()].join())).value;
  };
  changedNames();
  mappedAgain = true;
  const firsts = evenSample([...inputGroups.values()], count).map(({ sources }) => sources[0]);
  const documents = firsts.map((position) => {
    const keys = keysOf(position);
    const fields = Object.entries(documentAt(position));
    return Object.fromEntries(fields.filter(([name]) => keysOf(position, name) !== keys));
  });
  return store(documents);
};

function evenSample(items, count) {
  if (items.length <= count) return items;
  return range(0, count).map((i) => items[Math.floor((i * items.length) / count)]);
}

/** Throws the first failure, if the job has one. */
entryPoints.finishRun = (milliseconds) => {
  const some = evenSample([...inputGroups.values()], 200).map(({ values }) => values.at(-1));
  const characters = some.reduce((sum, value) => sum + store(value).length, 0);
  valueWork = Math.max(characters / Math.max(some.length, 1) / 5, 1);
  const deadline = realNow() + milliseconds;
  finishGroups(inputGroups, false, () => realNow() < deadline);
  const failures = [...inputGroups.values()].filter(({ outcome }) => outcome?.failed);
  const first = failures.find(({ outcome }) => outcome.stage === "reduce") ?? failures[0];
  if (!first) return;
  enterStage(first.outcome.stage);
  culprit = first.keyText;
  throw first.outcome.error;
};
