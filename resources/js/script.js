// Reading a job file: it runs against a `db` that only records its one map/reduce call.

const FINISHED = Symbol("the call is recorded");
let recorded = null;
let misuse = null;

function record(database, command) {
  if (recorded === null && misuse === null) {
    const line = placesOf(new Error()).at(-1)?.line;
    recorded = store({ database, command: withInts(command), line: withInts(line) });
  }
  throw FINISHED;
}

/** In an editor, `{qty: 5}` should not turn into `{qty: 5.0}`. */
function withInts(value, depth = 0) {
  if (typeof value === "number") return Object.is(value, value | 0) ? NumberInt(value) : value;
  if (!isPlain(value)) return value;
  if (depth >= MAX_DEPTH) throw tooDeep();
  if (isArray(value)) return value.map((item) => withInts(item, depth + 1));
  return objectOf(Object.entries(value).map(([name, item]) => [name, withInts(item, depth + 1)]));
}

function refuse(what) {
  const error = new Error(`a job may use db only to call mapReduce, and this uses ${what}`);
  if (recorded === null) misuse ??= error; // Catching the error does not make the script a job.
  throw error;
}

function collectionNamed(database, name) {
  const mapReduce = (map, reduce, options = {}) => {
    const rest = typeof options === "string" ? { out: options } : options;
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
  stage = "script";
  const text = parseJson(quoted);
  globalThis.db = databaseNamed("");
  try {
    evaluateAs(stage, text, lineCount(text));
  } catch (error) {
    if (recorded === null) throw misuse ?? error;
  }
  if (misuse) throw misuse;
  return recorded ?? "null";
};
