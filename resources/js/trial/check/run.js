// Running a job on the documents that were read, under any plan. Every call gets its own copies.

const inputTexts = [];
const inputGroups = new Map(); // By a key's identity: its text, its values and their documents.
let skipsLoneValues = false;
let emittedCount = 0;
let valueWork = 1;
let mapping = null; // The document being mapped, and the groups that it adds to.
let mappedAgain = false; // If so, the input's groups no longer show what lasting variables do.
let culprit = null;

function emitToGroups(key, value) {
  if (stage !== "map") throw new Error("only map can emit");
  if (arguments.length !== 2) throw new Error("emit takes two arguments: a key and a value");
  const identity = identityOf(key, 0);
  let group = mapping.groups.get(identity);
  if (!group) {
    const keyText = store(key);
    group = { keyText, key: load(keyText, false), values: [], sources: [] };
    mapping.groups.set(identity, group);
  }
  group.values.push(snapshot(value, 0));
  group.sources.push(mapping.position);
  calls.work += CALL_WORK;
  if (mapping.groups === inputGroups) emittedCount++;
}

function mapInto(groups, position, isFresh, document = load(inputTexts[position], false)) {
  mapping = { groups, position };
  calls.work += inputTexts[position].length / 8;
  callStage("map", isFresh, Math.imul(position + 1, 0x9e3779b1), document, []);
}

function reducedBy(group, plan, isFresh) {
  if (typeof plan === "number") return snapshot(group.values[plan], 0);
  const values = [];
  for (let i = 0; i < plan.length; i++) values.push(reducedBy(group, plan[i], isFresh));
  calls.work += plan.length * valueWork;
  const parameters = [snapshot(group.key, 0), values];
  return snapshot(callStage("reduce", isFresh, calls.luck, undefined, parameters), 1);
}

function finalized(group, value, isFresh) {
  if (!stages.finalize) return value;
  const parameters = [snapshot(group.key, 0), value];
  return snapshot(callStage("finalize", isFresh, 0, undefined, parameters), 1);
}

/** The `value` of an action, or how it `failed`. Its loops may take so many `turns`. */
function attemptWithin(turns, action) {
  const { turns: before, draws } = calls;
  calls.lastTurn = before + turns;
  const outcome = attempt(action);
  calls.lastTurn = Infinity;
  outcome.turns = calls.turns - before;
  outcome.drew = calls.draws > draws;
  calls.work += outcome.turns / 4;
  return outcome;
}

function outcomeOf(group, plan, isFresh, turns) {
  return attemptWithin(turns, () => finalized(group, reducedBy(group, plan, isFresh), isFresh));
}

/** How many turns show that a loop is endless, where the plain call took `turns`. */
const patienceFor = (turns, values) => 200_000 + 50 * turns + 5 * values;

const patienceWith = (group) => patienceFor(group.turns, group.values.length);

function usualPlan({ values }) {
  return values.length === 1 && skipsLoneValues ? 0 : span(0, values.length);
}

/** Gives each group its `outcome`, as a run does: every key is reduced, then every key finalized. */
function finishGroups(groups, isFresh, mayGoOn = () => true) {
  const { turns } = calls;
  for (const group of groups.values()) {
    const before = calls.turns;
    if (!mayGoOn()) break;
    group.outcome = attempt(() => reducedBy(group, usualPlan(group), isFresh));
    group.turns = calls.turns - before;
  }
  for (const group of stages.finalize ? groups.values() : []) {
    if (!group.outcome || group.outcome.failed) continue;
    const before = calls.turns;
    group.outcome = attempt(() => finalized(group, group.outcome.value, isFresh));
    group.turns += calls.turns - before;
  }
  calls.work += (calls.turns - turns) / 4;
}

entryPoints.prepare = (sourcesText, variablesText, skipsSingleValues) => {
  skipsLoneValues = skipsSingleValues;
  prepareCalls(parseJson(sourcesText), variablesText, emitToGroups);
};

/** Maps a document from each line, until there are `most` values. Returns the counts so far. */
entryPoints.mapLines = (lines, most) => {
  for (const text of lines.split("\n")) {
    if (emittedCount >= most) break;
    culprit = text;
    mapInto(inputGroups, inputTexts.push(text) - 1, false);
  }
  return toJson([inputTexts.length, emittedCount]);
};

/** The document or key at which the job failed. */
entryPoints.culprit = () => culprit;

entryPoints.keysWithSeveralValues = () =>
  [...inputGroups.values()].filter(({ values }) => values.length > 2).length;

/** A few documents from all over the sample, with just the fields that their keys depend on. */
entryPoints.keyFields = (count) => {
  const keysOf = (position, without) => {
    const [groups, document] = [new Map(), load(inputTexts[position], false)];
    if (without !== undefined) delete document[without];
    return attempt(() => (mapInto(groups, position, true, document), [...groups.keys()].join())).value;
  };
  findTraces();
  mappedAgain = true;
  const firsts = spread([...inputGroups.values()], count).map(({ sources }) => sources[0]);
  const documents = firsts.map((position) => {
    const keys = keysOf(position);
    const fields = Object.entries(load(inputTexts[position], false));
    return Object.fromEntries(fields.filter(([name]) => keysOf(position, name) !== keys));
  });
  return store(documents);
};

function spread(items, count) {
  if (items.length <= count) return items;
  return span(0, count).map((i) => items[Math.floor((i * items.length) / count)]);
}

/** Throws the first failure, if the job has one. */
entryPoints.finishRun = (milliseconds) => {
  const some = spread([...inputGroups.values()], 200).map(({ values }) => values.at(-1));
  const characters = some.reduce((sum, value) => sum + store(value).length, 0);
  valueWork = Math.max(characters / Math.max(some.length, 1) / 5, 1);
  const deadline = realNow() + milliseconds;
  finishGroups(inputGroups, false, () => realNow() < deadline);
  const failures = [...inputGroups.values()].filter(({ outcome }) => outcome?.failed);
  const first = failures.find(({ outcome }) => outcome.stage === "reduce") ?? failures[0];
  if (!first) return;
  [stage, culprit] = [first.outcome.stage, first.keyText];
  throw first.outcome.error;
};
