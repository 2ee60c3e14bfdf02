// Which operand is to blame for an operation's odd result.

const NUMERIC = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;
const ODD_WORDS = /undefined|NaN|Infinity|Invalid Date|\[object \w+\]/;

const matches = (pattern, text) => plainExec.call(pattern, text) !== null;
const SHORTEST_ODD_WORD = 3;
const hasOddWord = (text) => text.length >= SHORTEST_ODD_WORD && plainExec.call(ODD_WORDS, text) !== null;
const isInfinite = (value) => value === Infinity || value === -Infinity;
const isNumeric = (value) => typeof value === "number" || value instanceof NumberLong || value instanceof NumberInt;
const numberOf = (value) => outcomeOfAction(() => Number(value)).value;

/** `inputs` are the origins of the operands, and `culprit` is the position of one, or -1. */
function madeBy(site, value, inputs, culprit, flaw) {
  const shown = inputs.slice(0, 3).map((input) => input.value);
  const cause = inputs[culprit];
  return { ...newOrigin(site, value), inputs: shown, cause, blamed: cause?.asOperand ?? culprit, flaw };
}

/** For NaN, an infinity or an invalid date. `divisor` is the position of an operand that divides. */
function numberOrigin(site, value, inputs, divisor = -1) {
  const isSpoiled = (input) => (isInfinite(value) ? isInfinite(input.value) : input.value !== input.value);
  let culprit = inputs.findIndex((input) => isSpoiled(input) || (!isInfinite(value) && Number.isNaN(numberOf(input.value))));
  if (culprit >= 0 && isSpoiled(inputs[culprit]) && !isObject(value)) return carried(inputs[culprit], value);
  if (culprit < 0) culprit = inputs.findIndex((input) => isInfinite(numberOf(input.value)));
  if (culprit < 0 && divisor >= 0 && numberOf(inputs[divisor].value) === 0) culprit = divisor;
  return madeBy(site, value, inputs, culprit);
}

/** Whether a value leaves one of the odd words in text that it is added to. */
function spoilsText(value) {
  if (typeof value === "number") return value - value !== 0;
  return value === undefined || (isObject(value) && hasOddWord(outcomeOfAction(() => `${value}`).value ?? ""));
}

/** Text from a function's input, which may have been spoiled before. */
const mayBeSpoiled = ({ value, place }) =>
  place !== undefined && typeof value === "string" && hasOddWord(value);

/** For text that was made of these inputs, if any of them spoils it. */
function textOrigin(site, value, inputs) {
  const spoiled = inputs.find((input) => input.flaw);
  if (spoiled) return carried(spoiled, value);
  const culprit = inputs.findIndex((input) => spoilsText(input.value));
  if (culprit >= 0) return madeBy(site, value, inputs, culprit, "marked");
  const doubtful = inputs.find(mayBeSpoiled);
  return doubtful && carried(doubtful, value);
}

/** For text that is put together on purpose. Odd words in it are meant if the code spells them out. */
function builtOrigin(site, value, inputs) {
  const isMeant = inputs.some((input) => input.isMeant || (input.isLiteral && hasOddWord(input.value)));
  return { ...newOrigin(site, value), isBuilt: true, isMeant };
}

/** The position of the operand that made `+` join what were meant as numbers, or -1. */
function gluedBy(inputs, isTotal) {
  const [left, right] = inputs;
  const other = inputs.findIndex((input) => !isNumeric(input.value));
  const { value, place, isBuilt, isLiteral } = inputs[other];
  const isDigits = (text) => typeof text === "string" && text.length < 40 && matches(NUMERIC, text);
  if (!inputs.some((input) => isNumeric(input.value))) {
    return inputs.every((input) => isDigits(input.value) && !input.isBuilt) ? 0 : -1;
  }
  if (isTotal && isNumeric(left.value)) return right.isLiteral ? -1 : 1;
  if (isBuilt) return isTotal && isLiteral && isDigits(value) ? 0 : -1;
  const isEmitted = place !== undefined && routeTo(place).root.source === "value";
  return isObject(value) || isDigits(value) || (isEmitted && routeTo(place).path.length === 0) ? other : -1;
}

/** The origin of a result that is no finite number. `inputs` are the origins of its operands. */
function operationOrigin(site, operator, value, inputs) {
  if (typeof value === "number") return numberOrigin(site, value, inputs, "/%".includes(operator[0]) ? 1 : -1);
  if (typeof value !== "string") return undefined;
  const spoiled = textOrigin(site, value, inputs);
  if (spoiled) return spoiled;
  const culprit = gluedBy(inputs, operator === "+=");
  return culprit < 0 ? builtOrigin(site, value, inputs) : madeBy(site, value, inputs, culprit, "glued");
}
