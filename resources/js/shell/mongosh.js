// What mongosh has and `mongo` had not: EJSON, more of `console`, and the driver's names for types.

const documentsOr = (value) => (value instanceof DBCommandCursor ? value.toArray() : value);

const EJSON = {
  serialize: (value, { relaxed = true } = {}) => parseJson(host("toExtendedJson", store([documentsOr(value)]), Boolean(relaxed)))[0],
  deserialize: (value) => load(checked(host("fromExtendedJson", toJson([value]))).text, true)[0],
  parse: (text) => EJSON.deserialize(parseJson(text)),
  /** The options may stand in the place of either argument before them. */
  stringify(value, ...rest) {
    const options = rest.find(isDocument);
    const [replacer, space] = rest.map((each) => (each === options ? undefined : each));
    return jsonString(EJSON.serialize(value, options), replacer, space);
  },
};

const PLACEHOLDERS = {
  s: (value) => (typeof value === "string" ? value : tojson(value)),
  d: Number,
  i: (value) => parseInt(value),
  f: parseFloat,
  j: jsonString,
  o: tojson,
  O: tojson,
};

function log(...values) {
  if (typeof values[0] !== "string" || values.length < 2) return print(...values);
  const fill = (mark, letter) => (letter === "%" ? "%" : values.length ? PLACEHOLDERS[letter](values.shift()) : mark);
  print(values.shift().replace(/%([sdifjoO%])/g, fill), ...values);
}

const startTimes = new Map();

function printTime(label = "default") {
  if (!startTimes.has(label)) return print(`there is no timer named ${label}`);
  print(`${label}: ${(performance.now() - startTimes.get(label)).toFixed(3)}ms`);
}

const clearScreen = () => void ask("clear", "");

// These stay undefined, because scripts test for them with `typeof`.
const UNDEFINED_NAMES = adviceByName(
  ["require fs util Buffer", "there are no Node.js modules, so use load() for a script, and mapfold import or export for data"],
  ["process", "a script cannot read the environment, so set a variable before it runs"],
  ["config", "set DBQuery.shellBatchSize for the number of documents that are printed at once"],
  ["passwordPrompt", "give the password as a text, which the history leaves out"],
);

function adviceOnName(error) {
  const advice = error instanceof ReferenceError && UNDEFINED_NAMES.get(error.message.replace(/ is not defined$/, ""));
  return advice ? `; ${advice}` : "";
}

function provideMongoshNames() {
  const timestamp = (_, [t, i]) => (isPlain(t) ? Timestamp(t.t, t.i) : Timestamp(t, i));
  Object.assign(globalThis.console, {
    log, info: log, warn: log, error: log, debug: log,
    dir: (value) => print(tojson(value)),
    table: printTable,
    clear: clearScreen,
    assert: (holds, ...values) => void (holds || print("Assertion failed", ...values)),
    time: (label = "default") => void startTimes.set(label, performance.now()),
    timeLog: printTime,
    timeEnd(label = "default") {
      printTime(label);
      startTimes.delete(label);
    },
  });
  provide(ObjectId, {
    createFromHexString: (digits) => ObjectId(String(digits)),
    createFromTime: (seconds) => ObjectId.fromDate(new NativeDate(seconds * 1000)),
    isValid: (value) => /^[0-9a-f]{24}$/i.test(value?.str ?? value),
  });
  provide(ObjectId.prototype, { toHexString() { return this.str; } });
  provide(NumberLong, { fromString: NumberLong, fromNumber: NumberLong, fromInt: NumberLong });
  provide(NumberDecimal, { fromString: NumberDecimal });
  for (const type of [Map, Set]) {
    provide(type.prototype, { tojson(indent, oneLine) { return `new ${type.name}(${tojson([...this], indent, oneLine || undefined)})`; } });
  }
  provide(globalThis, {
    EJSON, toTable,
    printjson: (value) => print(tojson(documentsOr(value))),
    isInteractive: () => isEchoing,
    cls: word(clearScreen),
    exit: quit,
    bsonsize: Object.bsonsize,
    BSONRegExp: function (pattern, flags = "") { return regex([pattern, flags]); },
    Timestamp: new Proxy(Timestamp, { apply: (type, _, given) => timestamp(type, given), construct: timestamp }),
    disableTelemetry: () => print("mapfold sends no telemetry."),
  });
}
