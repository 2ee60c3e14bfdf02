// Results as tables: `console.table` prints one, and `toTable` sends one to the window.

const TABLE_CHARACTERS = 16 * 2 ** 20;
let lastResult = null;

/** Remembers a printed value that has documents, for `toTable()`. */
function noteResult(value) {
  const hasRows = value instanceof DBCommandCursor || value instanceof MapReduceResult || isArray(value);
  if (!hasRows && !(isPlain(value) && value.constructor === Object)) return;
  if (!lastResult) ask("noteResult", "");
  lastResult = value;
}

function rowsOf(value) {
  if (value instanceof MapReduceResult || value instanceof DBCollection) value = value.find();
  if (value.finish && value instanceof DBQuery) return [value.finish()];
  if (value instanceof DBCommandCursor) return value._rows();
  return isArray(value) || value instanceof Set ? value : [value];
}

const isDocument = (value) => isPlain(value) && !isArray(value);

function toTable(value = lastResult) {
  if (value === null) throw new Error("there is no result to show; give toTable a cursor, an array or a document");
  const texts = [];
  let room = TABLE_CHARACTERS;
  for (const row of rowsOf(value)) {
    const text = store(isDocument(row) ? row : { value: row });
    if ((room -= text.length) < 0 && texts.length) break;
    texts.push(text);
  }
  const text = `[${texts.join()}]`;
  if (!ask("table", text)) printTable(load(text, false));
  if (room < 0) print(`The table has only the first ${texts.length} rows, since it holds 16 MB at most.`);
}

function printTable(data, columns) {
  const isResult = [DBCommandCursor, DBCollection, MapReduceResult, Set].some((type) => data instanceof type);
  if (isResult) data = [...rowsOf(data)];
  if (!isPlain(data)) return print(data);
  const entries = data instanceof Map ? [...data] : Object.entries(data);
  const names = columns ?? [...new Set(entries.flatMap(([, row]) => (isPlain(row) ? namesOf(row) : [])))];
  const hasValues = entries.some(([, row]) => !isPlain(row));
  const cell = (value) => tojson(value, "", true).replace(/\s*\n\s*/g, " ");
  const rows = entries.map(([index, row]) => [
    String(index),
    ...names.map((name) => (isPlain(row) && Object.hasOwn(row, name) ? cell(row[name]) : "")),
    ...(hasValues ? [isPlain(row) ? "" : cell(row)] : []),
  ]);
  print(ruled(["(index)", ...names.map(String), ...(hasValues ? ["Values"] : [])], rows));
}

function ruled(header, rows) {
  const widths = header.map((name, at) => rows.reduce((most, row) => Math.max(most, row[at].length), name.length));
  const line = (cells) => `│ ${cells.map((text, at) => text.padEnd(widths[at])).join(" │ ")} │`;
  const rule = ([left, middle, right]) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  return [rule("┌┬┐"), line(header), rule("├┼┤"), ...rows.map(line), rule("└┴┘")].join("\n");
}
