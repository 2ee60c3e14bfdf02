// Calls between Python and JavaScript, compiling the user's functions, and reporting failures.

// A user's variable may well be called Map or Number.
const { Array, Boolean, Error, Function, Map, Math, Number, Object, RegExp, Set, String, Symbol } = globalThis;
const { parse: parseJson, stringify: jsonString } = JSON;
const { isArray } = Array;
const { keys: namesOf, defineProperty } = Object;
const evaluateGlobally = eval;
const askPython = globalThis.host;
delete globalThis.host;
Error.stackTraceLimit = 40; // Deep enough to get from inside a helper back to the user's line.

const entryPoints = {};
const localServices = new Map(); // These answer in place of Python's.
let stage = "JavaScript"; // What an error is said to be in.
let thrown = null;
let throwsNull = false;

/** JSON of plain data. Libraries such as Prototype give every array a `toJSON`, which is overruled. */
function toJson(value) {
  if (!("toJSON" in Array.prototype)) return jsonString(value);
  return jsonString(value, function (name) { return this[name]; });
}

class LimitError extends RangeError {}

function enter(name, ...parameters) {
  try {
    const result = entryPoints[name](...parameters);
    // The binding cannot return a long string that is still in the pieces it was added up from.
    return typeof result === "string" ? [result, ""].join("") : result;
  } catch (error) {
    if (name !== "lastFailure") thrown = error;
    throw null; // The binding would call the error's own toString, which may do anything.
  }
}

function enterStage(name) {
  stage = name;
}

/** The `value` of an action; or, if it `failed`, the `error` and its `stage`. */
function outcomeOfAction(action) {
  try {
    return { value: action() };
  } catch (error) {
    return { failed: true, error, stage };
  }
}

function host(service, ...parameters) {
  if (localServices.has(service)) return localServices.get(service)(...parameters);
  return parseJson(askPython(toJson([service, ...parameters])));
}

/** Adds members that `for…in` does not list, like the built-in ones. */
function provide(target, members) {
  for (const name of namesOf(members)) {
    defineProperty(target, name, { value: members[name], writable: true, configurable: true });
  }
}

// QuickJS gives all code the same file name. So each text is compiled at line numbers that no
// other has, and the line in a stack trace tells which text it was.
const texts = [];
let nextLine = runtimeLines + 1;

/** `around` may put the code inside other code, without moving it from its line and column. */
function evaluateAs(name, code, lines, source, around = (placed) => placed) {
  if (MAY_READ_LAST_MATCH.test(code)) rememberMatches();
  if (code.includes("bsonsize")) rememberArrays();
  throwsNull ||= /throw\W+null/.test(code);
  const first = nextLine;
  nextLine += lines + 2;
  texts.push({ name, first, lines, source, code });
  return evaluateGlobally(around("\n".repeat(first - 1) + code));
}

// What instrumented code calls; see core/javascript/runtime/instrumentation.py.
const hooks = {};
provide(globalThis, { $mapfold: hooks });

// A function's text is what its author wrote, since scripts print it and send it to servers.
const instrumentedText = Function.prototype.toString;
const originalTexts = new Map();
provide(Function.prototype, {
  toString() {
    const text = instrumentedText.call(this);
    if (!originalTexts.has(text)) originalTexts.set(text, host("originalText", text));
    return originalTexts.get(text);
  },
});

function lineCount(text) {
  return text.trimEnd().split("\n").length;
}

function compile(name, text) {
  const compiled = evaluateAs(name, host("asExpression", text), lineCount(text), text);
  if (typeof compiled !== "function") throw new TypeError("this is not a function");
  if (compiled[Symbol.toStringTag]) throw new TypeError("async functions and generators cannot run here");
  return compiled;
}

/** The user's lines in an error's stack, innermost first. */
function placesOf(error) {
  const frames = String(error?.stack).matchAll(/<input>:(\d+)(?::(\d+))?/g);
  return [...frames].flatMap(([, line, column = 1]) => {
    const text = texts.findLast(({ first }) => first <= line);
    if (!text) return [];
    const { name, source, first, lines } = text;
    return [{ name, source, text, line: Math.min(line - first + 1, lines), column: Number(column) }];
  });
}

const lineIn = (textName, error) => placesOf(error).find(({ name }) => name === textName)?.line;

function reasonOf(error) {
  if (error instanceof SyntaxError) return `syntax error: ${error.message}`;
  if (error instanceof TypeError && error.message === "not a function") return explainFailedCall(error);
  if (error instanceof Error) return error.message || error.name;
  return `it threw ${tojsononeline(error)}`;
}

entryPoints.lastFailure = () => {
  const [innermost] = placesOf(thrown);
  const inHelper = innermost && innermost.name !== stage;
  const where = inHelper ? ` (in ${innermost.name}, line ${innermost.line})` : "";
  return toJson({
    stage,
    line: lineIn(stage, thrown),
    reason: (reasonOf(thrown).slice(0, 2000) + where).toWellFormed(),
    helper: inHelper && innermost.source ? [innermost.source, innermost.line] : undefined,
    isLimit: thrown instanceof LimitError,
    // With no memory left to make an error of, QuickJS throws null.
    outOfMemory: (thrown === null && !throwsNull) || (thrown instanceof InternalError && /memory/.test(thrown)),
  });
};

/** The entries of a scope's text. Those that are functions have a `source`. */
function variablesIn(text) {
  return Object.entries(parseJson(text)).map(([name, raw]) => {
    const [source, scope] = raw?.$code ?? [];
    return { name: name.replace(/^\$/, ""), raw, source: scope ? undefined : source };
  });
}

entryPoints.define = (text) => {
  stage = "scope";
  for (const { name, raw, source } of variablesIn(text)) {
    globalThis[name] = source === undefined ? revive(raw, true) : compileStored(name, source);
  }
};

/** A stored function with a fault in it troubles only the jobs that call it. */
function compileStored(name, source) {
  try {
    return compile(name, source);
  } catch (error) {
    return function () {
      throw error;
    };
  }
}

const compiledFunctions = new Map();

entryPoints.call = (name, quotedSource, text) => {
  stage = name;
  if (!compiledFunctions.has(quotedSource)) {
    compiledFunctions.set(quotedSource, compile(name, parseJson(quotedSource)));
  }
  const [self, parameters] = load(text, true);
  if (self) globalThis.obj = self; // The other name that $where has for the document.
  const result = compiledFunctions.get(quotedSource).apply(self, parameters);
  return store(name === "$where" ? Boolean(result) : result);
};
