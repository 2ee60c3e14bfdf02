"""Names that a path can spell, for top-level fields such as `Order No.` and `$ paid`."""

from __future__ import annotations

from mapfold.core.values.types import Document

_DOT, _DOLLAR = "\N{ONE DOT LEADER}", "\N{FULLWIDTH DOLLAR SIGN}"


def alias_of(name: str) -> str:
    """It reads the same, and is the name itself if a path can spell that."""
    return (_DOLLAR + name[1:] if name.startswith("$") else name).replace(".", _DOT)


def aliased_fields(paths: list[str]) -> Document:
    """What a `$set` needs for these paths to work. A field may really have an alias's name."""
    tops = (path.partition(".")[0] for path in paths)
    return {
        top: {"$ifNull": [{"$getField": {"$literal": name}}, f"${top}"]}
        for top in tops
        if (name := _name_of(top)) != top
    }


def _name_of(alias: str) -> str:
    return ("$" + alias[1:] if alias.startswith(_DOLLAR) else alias).replace(_DOT, ".")
