"""What a person can ask of an export."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.declaration import OneOf, Several, Switch, Text, check_choices, option

Arrays = Literal["columns", "joined", "json"]


class ExportField(NamedTuple):
    """A dotted path, and the heading that it gets instead, if any."""

    path: str
    heading: str = ""

    @classmethod
    def read(cls, text: str) -> Self:
        path, _, heading = text.partition("=")
        return cls(path.strip(), heading.strip())


@dataclass(frozen=True)
class ExportOptions:
    """The shape of an export's rows. By default, every value has its own place."""

    fields: tuple[ExportField, ...] = option(
        (),
        Several(
            "Columns",
            "only these fields, in this order, as in name,address.city=Town",
            "FIELD[=HEADING],...",
            ExportField.read,
        ),
    )
    other_fields: bool = option(
        False,
        Switch("Also any field that is not listed", "after those of --fields, all the others"),
    )
    omit: tuple[str, ...] = option((), Several("Leave out", "leave these fields out", "FIELD,..."))
    arrays: Arrays = option(
        "columns",
        OneOf(
            "Arrays",
            "how a table holds an array (default: columns, one for each element)",
            {"joined": "Joined text", "json": "JSON text", "columns": "A column for each element"},
        ),
    )
    join_with: str = option(
        "; ",
        Text("Between elements", "what stands between joined elements (default: '; ')", "TEXT"),
    )
    unwind: str = option(
        "", Text("One row for each element of", "one row for each element of this array", "FIELD")
    )

    def __post_init__(self) -> None:
        check_choices(self)
        paths = Counter([*(field.path for field in self.fields), *set(self.omit)])
        if repeated := [path for path, count in paths.items() if count > 1]:
            raise Error(ErrorCode.BadValue, f"the field {repeated[0]} is named twice")
