// Reading a job file: it runs against a `db` that only records its one map/reduce call.

const FINISHED = Symbol("the call is recorded");
let recorded = null;
let misuse = null;

function record(database, command) {
  if (recorded === null && misuse === null) {
    const line = placesOf(new Error())[0]?.line ?? 1;
    recorded = store({ database, command, line });
  }
  throw FINISHED;
}

function refuse(what) {
  const rule = "a job may use db only to call mapReduce";
  const error = new Error(`${rule}, and this uses ${what}; run other scripts with mapfold shell`);
  if (recorded === null) misuse ??= error; // Catching the error does not make the script a job.
  throw error;
}

function collectionNamed(database, name) {
  const mapReduce = (map, reduce, options = {}) => {
    const rest = typeof options === "string" ? { out: options } : options;
    if (!isPlain(rest) || isArray(rest)) {
      throw new TypeError("mapReduce takes its options as a document, such as {out: {inline: 1}}");
    }
    record(database, { mapReduce: name, map, reduce, ...rest });
  };
  return new Proxy(function () {}, {
    get: (_, member) =>
      member === "mapReduce" ? mapReduce : collectionNamed(database, `${name}.${String(member)}`),
    apply: () => refuse(`db.${name}()`),
  });
}

function databaseNamed(database) {
  const methods = {
    __proto__: null,
    getCollection: (name) => collectionNamed(database, name),
    getSiblingDB: databaseNamed,
    runCommand(command) {
      const name = typeof command === "string" ? command : namesOf(command)[0];
      if (name?.toLowerCase() !== "mapreduce") refuse(`the command ${name}`);
      record(database, command);
    },
  };
  return new Proxy({}, { get: (_, name) => methods[name] ?? collectionNamed(database, String(name)) });
}

entryPoints.readScript = (quoted) => {
  enterStage("script");
  const text = parseJson(quoted);
  globalThis.db = databaseNamed("");
  provideScriptTypes();
  try {
    evaluateAs(stage, host("instrument", text), lineCount(text));
  } catch (error) {
    if (recorded === null) throw misuse ?? error;
  }
  if (misuse) throw misuse;
  return recorded ?? "null";
};
