"""A reader's advice names command-line flags. The window names its own controls instead."""

from __future__ import annotations

import re

CAPTIONS = {
    "sheet": "Sheet",
    "separator": "Separator",
    "header_row": "Header row",
    "encoding": "Encoding",
    "decimal": "Decimal mark",
    "date_order": "Date order",
    "footer_rows": "Rows to leave out at the end",
    "missing": "Text that means empty",
    "on_duplicate": "If an _id exists",
}
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
TYPES = {
    "text": "Text",
    "number": "Number",
    "decimal": "Decimal",
    "date": "Date",
    "boolean": "Boolean",
    "objectId": "ObjectId",
}

_VALUES = {
    **{f"'{separator}'": name for separator, name in SEPARATORS.items()},
    **{word: word.capitalize() for word in ("point", "comma", "skip", "replace")},
    "day-first": "Day first",
    "month-first": "Month first",
}
_PHRASES = {
    "--drop": "“Replace it”",
    "--type": "a column's type",
    "--all-text": "the type “Text”",
    "--header-row 0": "“Header row: None”",
    "--format": "the file name's ending",
}
_FLAGS = "|".join(option.replace("_", "-") for option in CAPTIONS)
_VALUE = "|".join([*map(re.escape, _VALUES), r"\d+"])
# A cell is quoted in double quotes, and stays as it is whatever it holds.
_ADVICE = re.compile(
    rf'"(?:[^"\\]|\\.)*"|(?<![^\s(])(?:--type [^=;]+=(?P<type>{"|".join(TYPES)})'
    rf"|{'|'.join(_PHRASES)}"
    rf"|--(?P<flag>{_FLAGS})(?: (?P<value>{_VALUE})(?: or (?P<other>{_VALUE}))?)?)(?![\w-]|\.\w)"
)


def reworded(message: str) -> str:
    return _ADVICE.sub(_control, message)


def named_options(message: str) -> list[str]:
    """The options that the message advises on."""
    flags = (match["flag"] for match in _ADVICE.finditer(message.replace("-row 0", "-row")))
    return [flag.replace("-", "_") for flag in flags if flag]


def _control(match: re.Match[str]) -> str:
    if match["type"]:
        return f"the type “{TYPES[match['type']]}”"
    if not match["flag"]:
        return _PHRASES.get(match[0], match[0])
    caption = CAPTIONS[match["flag"].replace("-", "_")]
    values = [_VALUES.get(value, value) for value in match.group("value", "other") if value]
    return " or ".join(f"“{caption}: {value}”" for value in values) or f"“{caption}”"
