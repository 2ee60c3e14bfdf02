"""The measurements in a time series' bucket, which holds them a field at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, islice

from mapfold.core.transfer.expansion import is_excessive
from mapfold.core.transfer.readers.bson_column import column_values
from mapfold.core.transfer.readers.bson_elements import BINARY, RawValue, document_of, elements_of
from mapfold.core.values.types import Document

# A server puts up to 1,000 in a bucket, and eight bytes of a column can claim 1,920.
_MOST_MEASUREMENTS = 10_000


def measurements_in(bucket: bytes, series: Document) -> Iterator[bytes]:
    """As `find` gives them. `series` is the collection's `timeseries` option."""
    parts = dict(elements_of(bucket))
    columns = {name: _values(column) for name, column in elements_of(parts[b"data"].data)}
    time_field = str(series["timeField"]).encode()
    meta = [(str(series["metaField"]).encode(), parts[b"meta"])] if b"meta" in parts else []
    times = list(islice(columns.pop(time_field), _MOST_MEASUREMENTS + 1))
    repeated = len(times) * sum(len(value.data) for _, value in meta)
    if len(times) > _MOST_MEASUREMENTS or is_excessive(repeated, len(bucket)):
        raise OverflowError("a bucket unpacks to too much")
    for time in times:
        if not time:
            raise ValueError("a measurement has no time")
        others = [(name, value) for name, each in columns.items() if (value := next(each, None))]
        yield document_of([(time_field, time), *meta, *others])


def _values(column: RawValue) -> Iterator[RawValue | None]:
    if column.kind == BINARY:
        yield from column_values(column.data[5:])
        return
    by_position = dict(elements_of(column.data))  # Where the bucket is not compressed.
    for position in count():
        if not by_position:
            return
        yield by_position.pop(b"%d" % position, None)
