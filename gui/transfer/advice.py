"""The import options' captions, and the core's advice worded with them."""

from __future__ import annotations

from mapfold.core.advice import Advice, advice_in, worded
from mapfold.core.transfer.declaration import declared
from mapfold.core.transfer.options import SEPARATORS, TYPES, ImportOptions

_PHRASES = {
    "drop": "“Replace it”",
    "types": "a column's type",
    "rename": "a column's new name",
    "omit": "“Leave out”",
}
CAPTIONS = {
    name: option.caption for name, option in declared(ImportOptions).items() if name not in _PHRASES
}


def reworded(message: str) -> str:
    return worded(message, _control)


def named_options(*messages: str) -> list[str]:
    """The options with a control that the messages advise on."""
    return [each.option for text in messages for each in advice_in(text) if each.option in CAPTIONS]


def records_caption(path: str) -> str:
    return "One for each key" if path == "." else f"Those in {path}"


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
    if option == "records":
        return records_caption(str(value))
    return SEPARATORS.get(str(value)) or str(value).replace("-", " ").capitalize()
