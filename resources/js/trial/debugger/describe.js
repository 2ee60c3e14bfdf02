// Describing values without running any of the job's code. core/insight/debugger/values.py reads them.

const MOST_MEMBERS = 100; // Of the value itself. One within it gets fewer.
const MOST_INNER_MEMBERS = 20;
const MOST_PARTS = 400;
const LONGEST_TEXT = 2000;
const { getOwnPropertyDescriptor, getPrototypeOf } = Object;

// Equal descriptions share a row, so one moment adds only what has changed since the last.
const rowNumbers = new Map();

function row(kind, text, size = 0, members = "") {
  const cut = text.length > LONGEST_TEXT ? text.slice(0, LONGEST_TEXT) + "…" : text;
  const whole = `["${kind}",${toJson(cut.toWellFormed())},${size}${members}]`;
  if (!rowNumbers.has(whole)) rowNumbers.set(whole, rowNumbers.size);
  return rowNumbers.get(whole);
}

const describedRows = () => `[${[...rowNumbers.keys()].join()}]`;

/** The kind and text of a value that has no members to show, or else null. */
function leafOf(value) {
  if (typeof value === "string") return ["string", toJson(value.slice(0, LONGEST_TEXT))];
  if (typeof value === "function") return ["function", `function ${ownValue(value, "name") ?? ""}()`];
  if (typeof value === "bigint") return ["bigint", `${value}n`];
  if (value === null) return ["null", "null"];
  if (typeof value !== "object") return [typeof value, Object.is(value, -0) ? "-0" : String(value)];
  if (value instanceof NativeDate) return ["date", renderDate(value)];
  if (value instanceof RegExp) return ["regex", String(value)];
  if (value instanceof Error) return ["error", `${value.name}: ${value.message}`];
  const isBson = value[STORED] !== undefined || value instanceof NumberInt;
  return isBson ? ["bson", tojsononeline(value)] : null;
}

const ownValue = (object, name) => getOwnPropertyDescriptor(object, name)?.value;

/** An object's size, and a function from a position to a member's name and property descriptor. */
function membersOf(object) {
  if (isArray(object)) return [object.length, (at) => [`${at}`, getOwnPropertyDescriptor(object, at) ?? {}]];
  if (object instanceof Map || object instanceof Set) {
    const entries = [...object.entries()];
    const nameOf = (at) => (object instanceof Set ? `${at}` : (leafOf(entries[at][0])?.[1] ?? `(key ${at})`));
    return [entries.length, (at) => [nameOf(at), { value: entries[at][1] }]];
  }
  const names = namesOf(object);
  return [names.length, (at) => [names[at], getOwnPropertyDescriptor(object, names[at])]];
}

function classOf(object) {
  const prototype = getPrototypeOf(object);
  if (!prototype || prototype === Object.prototype || prototype === Array.prototype) return "";
  return String(ownValue(ownValue(prototype, "constructor") ?? {}, "name") ?? "");
}

/** The number of a value's row. Its first `skip` members are left out. */
function describe(value, skip = 0) {
  const holders = [];
  function visit(item, first, most, room) {
    const leaf = leafOf(item);
    if (leaf) return row(leaf[0], leaf[1]);
    if (holders.includes(item)) return row("cycle", "(circular)");
    const [size, memberAt] = membersOf(item);
    const count = Math.min(size - first, most, Math.floor(room));
    let members = "";
    holders.push(item);
    for (let at = first; at < first + count; at++) {
      const [name, { value: inner, get, set }] = memberAt(at);
      // Members share the room equally, so a change in one never changes how another is cut.
      const number = get || set ? row("getter", "(getter)") : visit(inner, 0, MOST_INNER_MEMBERS, Math.min(room / count, room - 8));
      members += `,${toJson(name.toWellFormed())},${number}`;
    }
    holders.pop();
    return row(isArray(item) ? "array" : "object", classOf(item), size, members);
  }
  try {
    return visit(value, skip, MOST_MEMBERS, MOST_PARTS);
  } catch (error) {
    return row("failure", reasonFor(error)); // It only pretends to be a date, say, or is a proxy.
  }
}

/** The member of that name, as `describe` names them. */
function memberNamed(object, name) {
  const [size, memberAt] = membersOf(object);
  if (isArray(object)) return memberAt(name)[1].value;
  for (let at = 0; at < size; at++) if (memberAt(at)[0] === name) return memberAt(at)[1].value;
  return undefined;
}
