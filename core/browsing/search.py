"""Finding text in a result's values."""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from mapfold.core.browsing.copying import whole_text
from mapfold.core.browsing.pages import Pages
from mapfold.core.browsing.places import ValuePosition, leaves
from mapfold.core.watch import Watch


def next_match(
    pages: Pages, text: str, after: ValuePosition | None, watch: Watch
) -> ValuePosition | None:
    """The first value after `after` that contains `text`. The search wraps around."""
    wanted = text.casefold()

    def matches(start: int) -> Iterator[ValuePosition]:
        for row, document in enumerate(pages.scan(start, watch), start):
            for path, value in leaves(document):
                if wanted in whole_text(value).casefold():
                    yield ValuePosition(row, path)

    if after is None:
        return next(matches(0), None)
    later = islice(dropwhile(lambda place: place != after, matches(after.row)), 1, None)
    return next(chain(later, matches(0)), None)
