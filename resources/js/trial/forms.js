// Observes a trial for the hints about forms: what values look like, and sums of what is no number.

const MOST_FORMS = 200;
const forms = { map: new Map(), reduce: new Map() }; // One value of each form, by stage.
const badSums = new Set(); // The stage and the code of those that have been noted.
const emittedNumerals = new Set(); // Texts such as "12".
const joiningPlaces = new Set(); // Those that have added to "", and so mean to join text.

const textOf = (value) => outcomeOfAction(() => store(value)).value; // Not all can be stored.

function formOf(value, depth) {
  if (!isPlain(value) || !depth) return value === null ? "null" : typeof value;
  const inner = (name) => (isArray(value) ? "" : name) + formOf(value[name], depth - 1);
  return `{${[...new Set(namesOf(value).slice(0, 100).map(inner))]}}`;
}

function noteForm(value) {
  const seen = forms[stage];
  const form = seen?.size < MOST_FORMS && formOf(value, 4);
  if (form && !seen.has(form)) seen.set(form, textOf(value) ?? "null");
}

const isNumeral = (value) => typeof value === "string" && value.trim() !== "" && Number.isFinite(Number(value));
const isRecord = (value) => isPlain(value) && !isArray(value) && value.valueOf === Object.prototype.valueOf;

function noteNumerals(value, depth) {
  if (isNumeral(value)) emittedNumerals.add(value);
  else if (depth && isPlain(value)) for (const name in value) noteNumerals(value[name], depth - 1);
}

observers.emit.push((key, value) => void (noteForm(value), noteNumerals(value, 2)));
observers.result.push((group, result) => noteForm(result));

function noteSum(code, value) {
  const name = `${stage} ${code}`;
  if (badSums.has(name) || textOf([code, value]) === undefined) return;
  badSums.add(name);
  note("sum", [code, value], userLine(), name);
}

// core/insight/hints/sums.py adds the calls of these.
hooks.addend = (total, value, code) => {
  if (total === "") joiningPlaces.add(code);
  const joinsNumerals = stage === "reduce" && emittedNumerals.has(total) && emittedNumerals.has(value) && !joiningPlaces.has(code);
  if (joinsNumerals || (typeof total === "number" && (typeof value === "string" || isRecord(value)))) noteSum(code, value);
  return value;
};

hooks.add = (left, right, leftCode, rightCode) => {
  const isOdd = (value) => isNumeral(value) || isRecord(value);
  if (typeof left === "number" && isOdd(right)) noteSum(rightCode, right);
  else if (typeof right === "number" && isRecord(left)) noteSum(leftCode, left);
  else if (stage === "reduce" && isOdd(right)) hooks.addend(isRecord(left) ? 0 : left, right, rightCode);
  return left + right;
};

hooks.addends = (values, code) => {
  const odd = isArray(values) ? values.find((value) => typeof value === "string" || isRecord(value)) : undefined;
  if (odd !== undefined) noteSum(code, odd);
  return values;
};

entryPoints.forms = () => `[${[forms.map, forms.reduce].map((seen) => `[${[...seen.values()]}]`)}]`;
