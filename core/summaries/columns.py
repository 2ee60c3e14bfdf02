"""The plain names of a summary's columns, and of the summary itself."""

from __future__ import annotations

from collections import Counter

from msgspec import Struct

from mapfold.core.summaries.choices import Key, Measure, Summary
from mapfold.core.summaries.formulas import with_last_names
from mapfold.core.summaries.inputs import arrays_entered
from mapfold.core.summaries.keys import DATE_PARTS
from mapfold.core.wording import unused_name

TOTAL = "Total"

_KEY_NAMES = {"size": "number of {}", "names": "{} name", "values": "{} value"}
_MEASURE_NAMES = {
    "count": "count of {}",
    "sum": "total {}",
    "mean": "mean {}",
    "median": "median {}",
    "min": "minimum {}",
    "max": "maximum {}",
    "distinct": "distinct {}",
    "share": "% of total {}",
    "share_within": "% of group {}",
}


class Columns(Struct, frozen=True):
    """A summary's keys and measures by name. `pivot` is the key that is spread across, if any."""

    keys: dict[str, Key]
    measures: dict[str, Measure]
    pivot: str

    @property
    def row_keys(self) -> list[str]:
        return [name for name in self.keys if name != self.pivot]


def columns_of(summary: Summary) -> Columns:
    """A field goes by its last name, unless two columns would then be alike."""
    items: list[Key | Measure] = [*dict.fromkeys(summary.keys), *dict.fromkeys(summary.measures)]
    uses = Counter(_name(item, is_full=False) for item in items)
    named: dict[str, Key | Measure] = {}
    for item in items:
        name = _name(item, is_full=uses[_name(item, is_full=False)] > 1)
        named[unused_name(name, {*named, TOTAL})] = item
    keys = {name: item for name, item in named.items() if isinstance(item, Key)}
    measures = {name: item for name, item in named.items() if isinstance(item, Measure)}
    return Columns(keys, measures, summary.pivot if summary.pivot in keys else "")


def title_of(summary: Summary) -> str:
    """Such as "Mean delay by weekday"."""
    columns = columns_of(summary)
    counted = [summary.collection, *arrays_entered(summary, summary.keys)][-1]
    names = (f"count of {counted}" if name == "count" else name for name in columns.measures)
    what, by = ", ".join(names), " and ".join(columns.keys)
    return what[:1].upper() + what[1:] + (f" by {by}" if by else "")


def field_name(text: str) -> str:
    """The text as a name that a pipeline can use, and that JavaScript keeps in its place."""
    name = text.replace(".", "\N{ONE DOT LEADER}").replace("\0", "").lstrip("$_ ").strip()
    return name if name and not name.isdecimal() else f"field {name}".strip()


def _name(item: Key | Measure, *, is_full: bool) -> str:
    field = item.path.replace(".", " ") if is_full else item.path.rpartition(".")[2]
    if isinstance(item, Measure):
        subject = (item.formula if is_full else with_last_names(item.formula)) or field.lstrip("_")
        name = _MEASURE_NAMES[item.kind].format(subject)
        return field_name(name.removesuffix(" of ").replace("total total", "total"))
    if item.part in DATE_PARTS:
        return field_name(f"{field if is_full else ''} {DATE_PARTS[item.part].noun}")
    return field_name(_KEY_NAMES.get(item.part, "{}").format(field))
