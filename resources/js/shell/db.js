// `db`. Everything it does is a command that the parent process runs.

const STOPPED = Symbol("the user has stopped the shell");
const COMMAND_DEPTH = 4; // The most levels that a command puts around a document.

function ask(service, text) {
  if (exitStatus !== null) throw QUIT;
  const answer = host(service, text.toWellFormed());
  if (answer === null) throw STOPPED;
  return answer;
}

/** `undefined` is sent as null, which would match every document that lacks the field. */
function refuseUndefined(command) {
  const check = (value, name, depth) => {
    if (value === undefined) throw errorOf({ errmsg: `cannot compare ${name} to undefined`, code: 2 });
    if (!isPlain(value) || depth > MAX_DEPTH) return;
    for (const [inner, item] of Object.entries(value)) {
      check(item, isArray(value) || (name && inner[0] === "$") ? name : inner, depth + 1);
    }
  };
  const parts = [command, command.group, command.updates, command.deletes, command.pipeline].flat();
  for (const part of parts) {
    for (const name of ["filter", "query", "q", "cond", "$match"]) check(part?.[name] ?? null, "", 0);
  }
}

const connection = {
  __proto__: new Proxy({}, { get: (base, name) => base[name] ?? refusalOf("connection", name) }),
  ...SECONDARY_READS,
  setReadPref() {},
  tojson: () => `connection to a ${isOnServer ? "server" : "workspace"}`,
  toString: () => connection.tojson(),
  adminCommand: (command) => new DB("admin").runCommand(command),
  getDB: (name) => new DB(name),
  getDBs: () => checked(new DB("admin").runCommand("listDatabases")),
  getDBNames: () => connection.getDBs().databases.map(({ name }) => name),
  startSession() { throw unsupported("sessions and transactions"); },
};

class DB {
  constructor(name) {
    if (typeof name !== "string" || !/^[^/\\. "$\0]{1,63}$/.test(name)) {
      throw errorOf({ errmsg: `${tojson(name)} cannot be a database's name`, code: 73 });
    }
    this._name = name;
    const database = withCollections(this, (collection) => database.getCollection(collection), "db");
    return database;
  }

  runCommand(command, fields) {
    if (typeof command === "string") command = { [command]: 1, ...fields };
    const [first, target] = Object.entries(requireDocument(command, "a command"))[0] ?? [];
    const name = first?.toLowerCase();
    if (name === "getlasterror") return this.getLastErrorObj();
    if (RETIRED_COLLECTIONS.has(target)) throw unsupported(`${target}; ${RETIRED_COLLECTIONS.get(target)}`);
    const isJobStep = name === "mapreduce" && ask("noteCall", toJson(callStack()));
    if (!isJobStep) refuseUndefined(command);
    const [reply, refusal] = load(ask("command", store({ ...command, $db: this._name }, false, -COMMAND_DEPTH)), true);
    noteWrite(name, reply);
    if (refusal) throw errorOf(refusal);
    return reply;
  }
  adminCommand(command, fields) { return this.getSiblingDB("admin").runCommand(command, fields); }

  getName() { return this._name; }
  getMongo() { return connection; }
  getSiblingDB(name) { return new DB(name); }
  getSisterDB(name) { return new DB(name); }
  getCollection(name) {
    if (typeof name !== "string" || !name) throw new TypeError("getCollection takes a collection's name");
    return new DBCollection(this, name);
  }
  toString() { return this._name; }
  tojson() { return this._name; }
  toJSON() { return this._name; }
  shellPrint() { print(this._name); }
  help() { print(`Methods of db: ${methodsOf(DB).sort().join(", ")}`); }

  /** The options may also be the two flags `nameOnly` and `authorizedCollections`. */
  getCollectionInfos(filter, options, authorizedCollections) {
    const fields = isPlain(options) ? options : definedFields({ nameOnly: options, authorizedCollections });
    const infos = new DBCommandCursor(this, this.runCommand("listCollections", { filter: filter ?? {}, ...fields })).toArray();
    return infos.sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  getCollectionNames() { return this.getCollectionInfos({}, true, isOnServer || undefined).map(({ name }) => name); }
  createCollection(name, options) { return undoubted(this.runCommand({ create: name, ...options })); }
  createView(name, viewOn, pipeline = [], options = {}) { return this.createCollection(name, { viewOn, pipeline, ...options }); }
  dropDatabase() { return undoubted(this.runCommand("dropDatabase")); }
  aggregate(pipeline, options) {
    return new DBCommandCursor(this, this.runCommand({ aggregate: 1, pipeline, cursor: {}, ...options }));
  }
  stats(scale) { return this.runCommand("dbStats", isPlain(scale) ? scale : definedFields({ scale })); }
  printCollectionStats(scale) {
    for (const name of this.getCollectionNames()) print(`${name}\n${tojson(this.getCollection(name).stats(scale))}\n---`);
  }
  serverBuildInfo() { return checked(this.runCommand("buildInfo")); }
  version() { return this.serverBuildInfo().version; }
  getLastErrorObj() { return { n: 0, err: null, ...lastWrite, ok: 1 }; }
  getLastErrorCmd() { return this.getLastErrorObj(); }
  getLastError() { return this.getLastErrorObj().err; }
  resetError() {
    forgetLastWrite();
    return { ok: 1 };
  }
  loadServerScripts() {
    for (const { _id, value } of this.getCollection("system.js").find()) globalThis[_id] = value;
  }
  eval() { throw unsupported("db.eval; call the function in the shell instead"); }
}

provide(DB.prototype, { ...USER_METHODS, ...SECONDARY_READS });
