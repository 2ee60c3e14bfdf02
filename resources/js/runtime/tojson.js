// Values as the mongo shell prints them, and the functions that print.

const ONE_LINE_WIDTH = 80;

function tojson(value, indent = "", oneLine = undefined) {
  const text = render(value, indent || "", Boolean(oneLine), 0);
  // Unless the caller chose, whatever is short goes on one line.
  const isShort = oneLine === undefined && !indent && text.length < ONE_LINE_WIDTH;
  return isShort && typeof value === "object" ? text.replace(/[\t\r\n]+/g, " ") : text;
}

function tojsononeline(value) {
  return tojson(value, " ", true);
}

function tojsonObject(value, indent = "", oneLine = false) {
  return render(value, indent, oneLine, 0);
}

function render(value, indent, oneLine, depth) {
  if (typeof value === "string") return toJson(value);
  if (typeof value?.tojson === "function") return value.tojson(indent, oneLine);
  if (typeof value !== "object" || value === null) return String(value);
  if (value[STORED] || value instanceof Error) return String(value);
  if (depth >= MAX_DEPTH) return isArray(value) ? "[Array]" : "[Object]";
  if (isArray(value)) {
    if (!value.length) return "[ ]";
    const inner = oneLine ? "" : `${indent}\t`;
    const items = Array.from(value, (item) => inner + render(item, inner, oneLine, depth + 1));
    return oneLine ? `[ ${items.join(", ")} ]` : `[\n${items.join(",\n")}\n${indent}]`;
  }
  const inner = oneLine ? indent : `${indent}\t`;
  const fields = namesOf(value).map(
    (name) => `${inner}${toJson(name)} : ${render(value[name], inner, oneLine, depth + 1)}`,
  );
  if (!fields.length) return oneLine ? `{ ${indent} ${indent.slice(1)}}` : `{\n${inner}\n${indent}}`;
  return oneLine ? `{ ${fields.join(", ")} }` : `{\n${fields.join(",\n")}\n${indent}}`;
}

function renderDate(value) {
  if (Number.isNaN(value.getTime())) return "Invalid Date";
  return `ISODate("${value.toISOString().replace(".000", "")}")`;
}

function tostrictjson(value) {
  if (value instanceof Date) return `{ "$date" : "${value.toISOString().replace("Z", "+00:00")}" }`;
  if (typeof value?.toJSON === "function") return tostrictjson(value.toJSON());
  if (isArray(value)) return `[ ${value.map(tostrictjson).join(", ")} ]`;
  if (typeof value !== "object" || value === null) return toJson(value ?? null);
  const fields = namesOf(value).map((name) => `${toJson(name)} : ${tostrictjson(value[name])}`);
  return fields.length ? `{ ${fields.join(", ")} }` : "{}";
}

let logHasRoom = true;

let printer = (values) => {
  if (!logHasRoom) return;
  // The shell prints "[object Object]" here, which helps nobody.
  const texts = values.map((value) => (typeof value === "string" ? value : tojson(value)));
  logHasRoom = host("print", texts.join(" ").toWellFormed());
};

const usePrinter = (other) => void (printer = other);
const print = (...values) => void printer(values);

provide(globalThis, {
  tojson, tojsononeline, tojsonObject, tostrictjson, print,
  printjson: (value) => print(tojson(value)),
  printjsononeline: (value) => print(tojsononeline(value)),
  console: { log: print, info: print, warn: print, error: print, debug: print },
});
