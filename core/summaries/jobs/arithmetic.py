"""Exact arithmetic in a summary's job, for longs and decimals.

The functions are written into the job, so that it runs on a server as it does here.
"""

from __future__ import annotations

import re

_FUNCTIONS = {
    "asNumber": """\
// What is not a number becomes NaN, and is skipped.
function asNumber(x) {
  if (typeof x === "number") return x;
  if (x instanceof NumberLong) return x.toNumber();
  if (!(x instanceof NumberDecimal)) return NaN;
  return Number(x.toString().split('"')[1]);
}""",
    "digitsOf": r"""
// A double would round longs and decimals, so they are taken as digits and a power of ten.
function digitsOf(x) {
  const found = /(-?\d+)\.?(\d*)(?:e([-+]?\d+))?/i.exec(x.toString());
  return found && [found[1] + found[2], (found[3] ?? 0) - found[2].length];
}""".lstrip(),
    "aligned": """\
// The digits of each at one power of ten. Beside an infinity there is none, and the rest are 0.
function aligned(numbers) {
  const all = numbers.map((x) => digitsOf(x));
  if (all.includes(null)) return [numbers.map((x, n) => (all[n] ? 0 : asNumber(x))), null];
  const power = all.reduce((least, [, p]) => Math.min(least, p), Infinity);
  return [all.map(([digits, p]) => BigInt(digits + "0".repeat(p - power))), power];
}""",
    "toDecimal": """\
// A decimal holds 34 digits.
function toDecimal(digits, power) {
  const [, sign, kept, rest] = /(-?)(\\d{1,34})(\\d*)/.exec(String(digits));
  const rounded = BigInt(kept) + BigInt(rest >= "5");
  return NumberDecimal(`${sign}${rounded}E${power + rest.length}`);
}""",
    "sumExactly": """\
function sumExactly(numbers) {
  if (numbers.length === 2 && numbers[0] === 0 && typeof numbers[1] === "object") return numbers[1];
  const [digits, power] = aligned([0, ...numbers]);
  const sum = digits.reduce((a, b) => a + b);
  if (power === null) return NumberDecimal(String(sum));
  const isLong = power === 0 && !numbers.some((x) => x instanceof NumberDecimal);
  return isLong && sum === BigInt.asIntN(64, sum) ? NumberLong(String(sum)) : toDecimal(sum, power);
}""",
    "divideExactly": """\
function divideExactly(sum, count) {
  if (!digitsOf(sum)) return sum;
  const [digits, power] = digitsOf(sum);
  let [quotient, places] = [BigInt(digits + "0".repeat(60)) / BigInt(count), 60];
  for (; places > 0 && String(quotient).endsWith("0"); places--) quotient /= BigInt(10);
  return toDecimal(quotient, power - places);
}""",
    "compareExactly": """\
// Below zero if a is less than b, and NaN if a is no number.
function compareExactly(a, b) {
  if (asNumber(a) !== asNumber(b)) return asNumber(a) - asNumber(b);
  const [[x, y]] = aligned([a, b]);
  return x < y ? -1 : x > y ? 1 : 0;
}""",
    "exactText": """\
// Equal numbers give one text, whatever their types.
function exactText(x) {
  if (!isFinite(asNumber(x))) return tojson(x);
  const [digits, power] = digitsOf(x);
  const all = String(BigInt(digits));
  const bare = all.replace(/0+$/, "");
  return bare ? `${bare}E${power + all.length - bare.length}` : "0";
}""",
}


def functions_for(code: str) -> list[str]:
    """The definitions of those that the code calls, directly or not."""
    needed: list[str] = []
    for name, definition in reversed(_FUNCTIONS.items()):  # Each calls only earlier ones.
        if re.search(rf"\b{name}\(", "\n".join([code, *needed])):
            needed.insert(0, definition + "\n")
    return needed
