// What old scripts expect of `mongo` besides reading and writing: each works, or is refused by name.

/** From names to advice, given rows of [names, advice]. */
function adviceByName(...rows) {
  return new Map(rows.flatMap(([names, advice]) => names.split(/\s+/).map((name) => [name, advice])));
}

const NO_SERVER = "a workspace is a file, with no server, replica set or shards to manage";
const NO_CONCERNS = "leave it out, since there is one copy of the data";
const EVERYWHERE = [
  ["watch", "there are no change streams, so query again"],
  [`setWriteConcern getWriteConcern unsetWriteConcern setReadConcern getReadConcern getReadPref getReadPrefMode
    getReadPrefTagSet getQueryOptions`, NO_CONCERNS],
  ["runReadCommand runCommandWithMetadata", "use runCommand"],
];
const LACKING = {
  db: adviceByName(
    ...EVERYWHERE,
    ["serverStatus hostInfo serverCmdLineOpts serverBits", "use db.stats() for sizes, and db.version()"],
    ["currentOp currentOP killOp killOP", "Control+C stops the call that is running"],
    ["copyDatabase cloneDatabase cloneCollection", "use mapfold export and mapfold import"],
    ["getProfilingLevel getProfilingStatus setProfilingLevel", "use a cursor's explain()"],
    ["dbEval groupeval", "call the function in the shell, or use a collection's group()"],
    ["commandHelp listCommands", "use db.help()"],
    ["getPrevError forceError", "use db.getLastError(), or the result of each write"],
    ["getSession", "there are no sessions or transactions"],
    ["addUser", "use db.createUser()"],
    [`isMaster hello shutdownServer repairDatabase fsyncLock fsyncUnlock getReplicationInfo printReplicationInfo
      printSlaveReplicationInfo printSecondaryReplicationInfo printShardingStatus getLogComponents setLogLevel
      getFreeMonitoringStatus enableFreeMonitoring disableFreeMonitoring`, NO_SERVER],
  ),
  collection: adviceByName(
    ...EVERYWHERE,
    ["copyTo", 'use aggregate([{$merge: "TARGET"}])'],
    ["convertToCapped", "there are no capped collections"],
    ["reIndex", "use dropIndex and createIndex"],
    ["validate verify latencyStats hashAllDocs", "use stats() for counts and sizes"],
    ["getPlanCache", "use a cursor's explain()"],
    ["addIdIfNeeded", "inserting adds an _id"],
    ["convertToSingleObject", "call it on mapReduce's result"],
    ["getShardVersion getShardDistribution getSplitKeysForChunks", NO_SERVER],
  ),
  cursor: adviceByName(
    ["snapshot", "use sort({_id: 1}) to see each document once"],
    ["showDiskLoc", "a document is known by its _id"],
    ["maxScan", "use limit or maxTimeMS"],
    ["countReturn", "use size()"],
    ["arrayAccess", "use cursor[N]"],
    ["modifiers _addSpecial", "use sort, hint, comment or maxTimeMS"],
    ["readOnly oplogReplay allowPartialResults readConcern", NO_CONCERNS],
  ),
  connection: adviceByName(
    ...EVERYWHERE,
    ["getCollection", "use getDB(NAME).getCollection(NAME)"],
    [`getLogComponents setLogLevel useWriteCommands forceWriteMode hasWriteCommands hasExplainCommand writeMode
      useReadCommands forceReadMode readMode advanceClusterTime getClusterTime waitForClusterTime isCausalConsistency
      setCausalConsistency getKeyVault getClientEncryption`, NO_SERVER],
  ),
};
const RETIRED_COLLECTIONS = adviceByName(
  ["system.indexes", "use db.NAME.getIndexes() and createIndex()"],
  ["system.namespaces", "use db.getCollectionNames()"],
);

/** What stands in for the member, if `mongo` has it. */
function refusalOf(kind, name) {
  if (kind === "db" && (name === "auth" || name === "logout")) return loginMethod(name);
  const advice = LACKING[kind].get(name);
  return advice && absentMethod(`${kind}.${name}`, advice);
}

/** `rs` or `sh`, on which any other method is refused. */
function serverTools(label, members) {
  const isKnown = (name) => typeof name === "symbol" || name in members || /^(tojson|toJSON|shellPrint|then)$/.test(name);
  return new Proxy(members, { get: (_, name) => (isKnown(name) ? members[name] : absentMethod(`${label}.${name}`, NO_SERVER)) });
}

// With one copy of the data, the choice of where to read is only remembered.
let isSecondaryOk = false;
function setSecondaryOk(value = true) { isSecondaryOk = value; }
const getSecondaryOk = () => isSecondaryOk;
const SECONDARY_READS = { setSecondaryOk, getSecondaryOk, setSlaveOk: setSecondaryOk, getSlaveOk: getSecondaryOk };

let lastWrite = {};
const forgetLastWrite = () => void (lastWrite = {});

const WRITE_OUTCOMES = {
  __proto__: null,
  insert: () => ({}),
  delete: ({ n }) => ({ n }),
  update: ({ n, upserted }) => ({ n, updatedExisting: n > (upserted?.length ?? 0), upserted: upserted?.at(-1)._id }),
  findandmodify: ({ lastErrorObject }) => lastErrorObject,
};

function noteWrite(name, reply) {
  if (!WRITE_OUTCOMES[name]) return;
  const error = reply.ok ? (reply.writeErrors?.at(-1) ?? reply.writeConcernError) : reply;
  lastWrite = error ? { err: error.errmsg, code: error.code } : definedFields(WRITE_OUTCOMES[name](reply));
}

function randomNumbers() {
  let state = null;
  const srand = (seed = Date.now()) => {
    state = BigInt(Math.trunc(Number(seed)));
    return seed;
  };
  const rand = () => {
    if (state === null) throw new Error("call Random.setRandomSeed() first");
    // SplitMix64, of which a double takes the top 53 bits.
    let bits = (state = BigInt.asUintN(64, state + 0x9e3779b97f4a7c15n));
    bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
    bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
    return Number(((bits ^ (bits >> 31n)) >> 11n) & (2n ** 53n - 1n)) / 2 ** 53;
  };
  const genExp = (mean) => -mean * Math.log(1 - rand());
  return {
    srand, rand, genExp,
    setRandomSeed: (seed) => print(`setting random seed: ${srand(seed)}`),
    randInt: (bound) => Math.floor(rand() * bound),
    genNormal: (mean, deviation) => mean + deviation * Math.sqrt(genExp(2)) * Math.cos(2 * Math.PI * rand()),
  };
}
