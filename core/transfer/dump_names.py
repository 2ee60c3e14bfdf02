"""The names of a dump's files, which any system can hold and mongorestore can read back."""

from __future__ import annotations

import hashlib
import re
from base64 import urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote, unquote

BUCKETS = "system.buckets."  # Before a time series' name, the collection that holds its data.
SERVER_DATABASES = ("admin", "config", "local")

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # Of Windows.
# In a stem of just this length that holds the mark, mongorestore takes the metadata's name.
_LONGEST, _CUT_MARK = 238, "%24"


def is_users_own(collection: str) -> bool:
    return not collection.startswith(("system.", "$")) or collection == "system.js"


def file_stems(collections: Iterable[str]) -> dict[str, str]:
    """For one database's collections, stems that differ even where letter case does not count."""
    stems = {name: quote(name, safe="") for name in collections}
    uses = Counter(stem.lower() for stem in stems.values())
    for name, stem in stems.items():
        if uses[stem.lower()] > 1:
            stem = re.sub("(%..)|[A-Z]", lambda found: found[1] or _escaped(found[0]), stem)
        if _DEVICE.match(stem):
            stem = _escaped(stem[0]) + stem[1:]
        if len(stem) > _LONGEST:
            stem = stem[: _LONGEST - len(_ending(name))] + _ending(name)
        stems[name] = stem
    return stems


def recorded_name(name: str, stem: str) -> str:
    """The metadata's `collectionName`. Where the stem is cut, mongorestore unescapes it."""
    return re.sub("[%+]", lambda sign: _escaped(sign[0]), name) if _is_cut(stem, name) else name


def collection_of(stem: str, recorded: str) -> str:
    """The reverse of `file_stems` and `recorded_name`. An old dump records no name."""
    return unquote(recorded) if _is_cut(stem, unquote(recorded)) else recorded or unquote(stem)


def _escaped(letter: str) -> str:
    return f"%{ord(letter):02X}"


def _is_cut(stem: str, name: str) -> bool:
    return stem.endswith(_ending(name))


def _ending(name: str) -> str:
    digest = hashlib.sha1(name.encode(), usedforsecurity=False).digest()
    return _CUT_MARK + urlsafe_b64encode(digest).decode().rstrip("=")
