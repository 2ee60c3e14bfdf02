"""The import options' captions, and the core's advice worded with them."""

from __future__ import annotations

from mapfold.core.advice import Advice, advice_in, worded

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

_PHRASES = {
    "drop": "“Replace it”",
    "types": "a column's type",
    "all_text": "the type “Text”",
    "format": "the file name's ending",
}


def reworded(message: str) -> str:
    return worded(message, _control)


def named_options(*messages: str) -> list[str]:
    """The options with a control that the messages advise on."""
    return [each.option for text in messages for each in advice_in(text) if each.option in CAPTIONS]


def _control(advice: Advice) -> str:
    option = advice.option
    if option == "types" and advice.values:
        return f"the type “{TYPES[str(advice.values[0])]}”"
    if option in _PHRASES:
        return _PHRASES[option]
    choices = (f"“{CAPTIONS[option]}: {_choice(option, value)}”" for value in advice.values)
    return " or ".join(choices) or f"“{CAPTIONS[option]}”"


def _choice(option: str, value: str | int) -> str:
    if option == "header_row" and not value:
        return "None"
    return SEPARATORS.get(str(value)) or str(value).replace("-", " ").capitalize()
