// The shell's loop: evaluating a step, printing its value, and the words that are not JavaScript.

const QUIT = Symbol("quit was called");
const HELP = `use NAME                     switch to a database
show dbs                     list the databases
show collections             list this database's collections
show users, show roles       list this database's users, or its roles
db.NAME.find(query)          print the first 20 documents
it                           print the next 20
toTable(), toTable(value)    show the last result, or this one, as a table
db.NAME.mapReduce(m, r, {out: {inline: 1}})
db.help(), db.NAME.help()    list the methods
cls                          clear the screen
exit                         leave the shell`;

let isOnServer = false;
let inputNumber = 0;
let isEchoing = false;
let exitStatus = null;
let notedDatabase = null;
let lastThrow = null;

// A thrown string has no stack, so core/shell/steps.py has each `throw` note its place first.
hooks.throwing = () => void (lastThrow = new Error());

function show(value) {
  noteResult(value);
  if (typeof value?.shellPrint === "function") value.shellPrint();
  else if (value !== undefined) print(value);
}

function listDatabases() {
  const { databases } = connection.getDBs();
  const width = Math.max(...databases.map(({ name }) => name.length));
  for (const { name, sizeOnDisk = 0 } of databases) {
    print(`${name.padEnd(width)}  ${(sizeOnDisk / 2 ** 30).toFixed(3)}GB`);
  }
}

function listCollections() {
  for (const name of globalThis.db.getCollectionNames()) print(name);
}

function listEach(kind, documents) {
  if (!isOnServer) print(`a workspace has no ${kind}`);
  for (const document of documents) print(tojson(document));
}

const LISTINGS = {
  __proto__: null,
  dbs: listDatabases,
  databases: listDatabases,
  collections: listCollections,
  tables: listCollections,
  users: () => listEach("users", globalThis.db.getUsers()),
  roles: () => listEach("roles", globalThis.db.getRoles({ showBuiltinRoles: true })),
};

const DIRECTIVES = {
  use(name) {
    globalThis.db = new DB(name);
    if (isEchoing) print(`switched to db ${name}`);
  },
  show(what) {
    if (!LISTINGS[what]) throw unsupported(`show ${what}; it shows dbs, collections, users and roles`);
    LISTINGS[what]();
  },
};

/** A name that does something when it is typed alone, and can be called too. */
function word(action) {
  return Object.assign(action, { shellPrint: action });
}

/** A script can catch what this throws, but can then neither print nor reach the database. */
function quit(status = 0) {
  exitStatus ??= status & 255;
  throw QUIT;
}
hooks.quit = quit;

// The shell's print never runs out of room; a refusal means that the user has stopped it.
usePrinter((values) => {
  const text = (value) => {
    if (typeof value === "string") return value;
    return value instanceof WriteResult ? String(value) : tojson(value);
  };
  ask("print", values.map(text).join(" "));
});

entryPoints.start = (quoted, isRemote, hosts) => {
  isOnServer = isRemote;
  noteHosts(parseJson(hosts));
  enterStage("shell");
  provideScriptTypes();
  provideMongoshNames();
  notedDatabase = parseJson(quoted);
  provide(globalThis, {
    db: new DB(notedDatabase),
    DB, DBCollection, DBQuery, DBCommandCursor, WriteResult, BulkWriteResult, MapReduceResult,
    Random: randomNumbers(),
    rs: serverTools("rs", { slaveOk: setSecondaryOk, secondaryOk: setSecondaryOk }),
    sh: serverTools("sh", {}),
    shellHelper: (name, argument) => DIRECTIVES[name](argument),
    use: DIRECTIVES.use,
    it: word(() => (unfinishedCursor ? unfinishedCursor.shellPrint() : print("no cursor"))),
    help: word(() => print(HELP)),
    shellPrint: show,
    quit, connect, Mongo,
    load(file) {
      const { text } = checked(ask("load", String(file)));
      evaluateAs({ file: String(file) }, host("instrument", text), lineCount(text));
      return true;
    },
    cat() { throw unsupported("cat(), since JavaScript here reads no file but with load()"); },
  });
};

entryPoints.beginInput = () => {
  inputNumber++;
  exitStatus = null;
  forgetAsynchronousWork();
};

entryPoints.evaluate = (quoted, line, echo) => {
  const text = parseJson(quoted);
  isEchoing = echo;
  return endingOf(line, () => {
    const value = evaluateAs({ inputNumber, line }, host("instrument", text), lineCount(text));
    if (echo && value instanceof Promise) value.then(show);
    else if (echo) show(value);
  });
};

/** Python calls this once the promises have done all that they can for now. */
entryPoints.reportRejection = (line) => endingOf(line, throwUnhandledRejection);

entryPoints.runNextTimer = (line) => endingOf(line, runNextTimer);

entryPoints.endInput = (line) => endingOf(line, throwUnfinishedCall);

/** "" if the input may go on after this action; otherwise how it ended, as JSON. */
function endingOf(line, action) {
  try {
    try {
      action();
    } finally {
      noteDatabase();
    }
  } catch (error) {
    if (error === null && !throwsNull) throw error; // Out of memory, which needs a fresh start.
    if (exitStatus === null) return toJson(failureOf(error, line));
  }
  return exitStatus === null ? "" : toJson({ status: exitStatus });
}

/** Scripts switch databases by assigning to `db` as well as by `use`. */
function noteDatabase() {
  const { db } = globalThis;
  if (db instanceof DB && db.getName() !== notedDatabase && host("noteDatabase", db.getName())) {
    notedDatabase = db.getName();
  }
}

/** The lines of this input in an error's stack, innermost first. */
function inputLines(error) {
  const own = placesOf(error).filter(({ name }) => name.inputNumber === inputNumber);
  return own.map(({ name, line }) => name.line + line - 1);
}

/** The lines that led here, as `inputLines`, and whether the innermost is in a loaded file instead. */
function callStack() {
  const error = new Error();
  return { lines: inputLines(error), isLoaded: Boolean(placesOf(error)[0]?.name.file) };
}

/** QuickJS does not say what is not a function, and a script's call cannot be made again to see. */
function namedReason(error, place) {
  const reason = reasonOf(error);
  if (reason !== "not a function" || !place) return reason;
  const [names] = host("watchedCalls", place.text.code, place.line, place.column);
  // Only the last name of each, since what comes before it may hold a password.
  const methods = names.flatMap((name) => name.match(/[\w$]+$/) ?? []);
  return methods.length ? `${methods.join(" or ")} is not a function` : reason;
}

function failureOf(error, firstLine) {
  const origin = error instanceof Error ? error : lastThrow;
  const [innermost] = placesOf(origin);
  const where = innermost?.name.file ? ` (in ${innermost.name.file}, line ${innermost.line})` : "";
  return {
    line: inputLines(origin)[0] ?? firstLine,
    reason: (namedReason(error, innermost).slice(0, 2000) + adviceOnName(error) + where).toWellFormed(),
    code: typeof error?.code === "number" && error.code === (error.code | 0) ? error.code : undefined,
  };
}

entryPoints.members = (quoted) => {
  exitStatus = null;
  try {
    const owner = parseJson(quoted).reduce((value, name) => value?.[name], globalThis);
    return toJson(membersOf(owner).filter((name) => /^(?!constructor$|__|_(?!id$))[\p{L}$_][\p{L}\d$_]*$/u.test(name)));
  } catch {
    return "[]"; // A getter has thrown, or the user has stopped the search.
  }
};

function membersOf(owner) {
  const names = [];
  const isDatabase = owner instanceof DB && owner !== DB.prototype;
  const isCollection = owner instanceof DBCollection;
  if (isDatabase || isCollection) {
    const prefix = isDatabase ? "" : `${owner.getName()}.`;
    const all = (isDatabase ? owner : owner.getDB()).getCollectionNames();
    names.push(...all.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length).split(".")[0]));
    if (isDatabase && isOnServer) names.push(...namesOf(SERVER_METHODS).flatMap((label) => label.match(/(?<=^db\.).*/) ?? []));
    owner = Object.getPrototypeOf(owner);
  }
  for (let level = owner; level != null && level !== Object.prototype; level = Object.getPrototypeOf(level)) {
    names.push(...Object.getOwnPropertyNames(level));
  }
  return names;
}
