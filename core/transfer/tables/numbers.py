"""Numbers as spreadsheets write them: `1,234.5`, `1.234,5`, `1 234,5`, `1'234.5` or `(7.25)`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import Decimal, DecimalException

from bson import Decimal128

from mapfold.core.transfer.json_values import keeps_digits
from mapfold.core.transfer.options import DecimalMark
from mapfold.core.transfer.tables.grid import SheetCell
from mapfold.core.values.types import INT64

Number = int | float | Decimal

_SPACES = " \u00a0\u202f\u2009"
_FULL_WIDTH = {ord(character) + 0xFEE0: character for character in "0123456789+,-./:"}
NOT_FINITE = frozenset({"NaN", "nan", "Infinity", "-Infinity", "inf", "-inf", "Inf", "-Inf"})
_SHORTENED = re.compile(r"\s*[1-9]([.,]\d{1,14})?E\+(1[1-9]|2\d)\s*")
_CODE = re.compile(
    r"""
      [-+]?0\d.*          # 00501
    | \d+[eE]\d+          # 5E92
    | \+[\d\ ]{7,}        # a telephone number
    | \(\d+\) | \d+-      # a footnote, a grade
    """,
    re.VERBOSE,
)


def number_reader(mark: DecimalMark, *, insist: bool) -> Callable[[str], Number | None]:
    """A reader that gives None for any other text, and unless it must `insist`, for codes.

    A `Decimal` is a number whose digits no long or double would keep.
    """
    point, thousands = (".", ",") if mark == "point" else (",", ".")
    plain = re.compile(rf"-?(?:0|[1-9][0-9]*)(\{point}[0-9]+)?").fullmatch
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands}'’{_SPACES}])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    general = re.compile(rf"[-+]?(?:{grouped}|\d*)(?:\{point}\d+)?(?:(?<=\d)[eE][-+]?\d{{1,4}})?")

    def read(text: str) -> Number | None:
        if len(text) < 16 and (simple := plain(text)):
            return float(text.replace(point, ".")) if simple[1] else int(text)
        text = narrowed(text)
        if text in NOT_FINITE:
            return float(text)
        if len(text) > 60 or (not insist and _CODE.fullmatch(text)):
            return None
        match = general.fullmatch(_sign_first(text))
        if not match or not match[0].strip("-+") or (not insist and _odd_groups(match)):
            return None
        digits = match[0].replace(match["gap"], "") if match["gap"] else match[0]
        return _exact(digits.replace(point, "."), insist)

    return read


def with_unit(read: Callable[[str], Number | None], unit: str) -> Callable[[str], Number | None]:
    """A reader of amounts that all have one currency's sign, or of percentages: 45% is 0.45."""
    sign = re.escape(unit)
    before = "" if unit == "%" else rf"([-+(\u2212]?){sign}\s*(.+)|"
    pattern = re.compile(rf"{before}(.*\d)\s*{sign}(\)?)")

    def read_amount(text: str) -> Number | None:
        if unit not in text or not (match := pattern.fullmatch(text)):
            return None
        digits = "".join(filter(None, match.groups()))
        is_owed = digits[0] == "(" and digits[-1] == ")"
        number = read("-" + digits[1:-1] if is_owed else digits)
        if number is None or unit != "%":
            return number
        share = Decimal(str(number)).scaleb(-2)
        return share if type(number) is Decimal else float(share)

    return read_amount


def looks_rounded(cell: str) -> bool:
    """Excel keeps 15 digits of an id, and from 12 digits on saves it to CSV as `1.23457E+11`."""
    if isinstance(cell, SheetCell) and cell.type == "number":
        return bool(1e15 <= cell.value < 1e30)
    return "E+" in cell and _SHORTENED.fullmatch(cell) is not None


def narrowed(text: str) -> str:
    """With ASCII in place of the full-width digits and marks that East Asian keyboards type."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def _sign_first(text: str) -> str:
    if text[0] == "(" and text[-1] == ")":
        return "-" + text[1:-1]
    return "-" + text[:-1] if text[-1] == "-" else text.replace("\N{MINUS SIGN}", "-")


def _odd_groups(match: re.Match[str]) -> bool:
    """Only India's 12,34,567 has pairs of digits; 192.168.10.100 and 12 34 567 are codes."""
    if not match["gap"]:
        return False
    first, *middle, _ = match[0].lstrip("-+").split(match["gap"])
    sizes = set(map(len, middle))
    return 2 in sizes and not (match["gap"] == "," and sizes == {2} and len(first) < 3)


def _exact(digits: str, insist: bool) -> Number | None:
    number = Decimal(digits)
    if digits.lstrip("-+").isdigit():
        if int(number) in INT64:
            return int(number)
        if not insist:
            return None
    elif math.isfinite(double := float(number)) and keeps_digits(double, number):
        return double
    try:
        return Decimal128(number).to_decimal()
    except DecimalException:
        return None
