"""How often each line of a job ran, and where the time went."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from time import perf_counter

from msgspec import Struct

from mapfold.core.insight.debugger.debuggee import Debuggee
from mapfold.core.insight.debugger.probes import probes_throughout
from mapfold.core.insight.inputs import input_size
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.watch import Watch

_SECONDS = 10.0


class LineProfile(Struct, frozen=True):
    """`seconds` leaves out the time in the job's other functions, but not that in built-in ones."""

    count: int
    seconds: float


class Profile(Struct, frozen=True):
    """The lines that hold statements, over the first `documents` of the input, and their keys.

    `failures` is the number of calls that threw. A run would have ended at the first.
    """

    lines: Mapping[SourcePlace, LineProfile]
    documents: int
    is_sample: bool
    failures: int

    @property
    def seconds(self) -> float:
        return sum(line.seconds for line in self.lines.values())


def profile(debuggee: Debuggee, watch: Watch, seconds: float = _SECONDS) -> Profile:
    """Once mapping has taken `seconds`, the documents so far are the sample."""
    probes = probes_throughout(debuggee.listing, reads_variables=False)
    total, done, is_sample = input_size(debuggee.database, debuggee.job, watch), 0, False
    with debuggee.context("profiler", probes, watch) as client:
        client.run("map", "beginProfile", len(debuggee.listing.points))
        end = perf_counter() + seconds
        with closing(debuggee.parts(watch)) as parts:
            for part in parts:
                if is_sample := done > 0 and perf_counter() > end:
                    break
                watch.progress("map", done, total)
                client.call("map", *debuggee.mapping(part))
                done = part.end
        client.end_mapping()
        for stage in list(debuggee.functions.sources)[1:]:
            watch.progress(stage, 0, 0)
            client.run(stage, "callKeys", stage, 0, client.run(stage, "keyCount"))
        counts, milliseconds, failures = json.loads(client.run("map", "takeProfile"))
    return Profile(_by_line(debuggee, counts, milliseconds), done, is_sample, failures)


def _by_line(
    debuggee: Debuggee, counts: list[int], milliseconds: list[float]
) -> dict[SourcePlace, LineProfile]:
    """A line counts as often as the first of its statements that ran."""
    lines: dict[SourcePlace, LineProfile] = defaultdict(lambda: LineProfile(0, 0.0))
    for point, count, time in zip(debuggee.listing.points, counts, milliseconds, strict=True):
        if not point.leaves:
            line = lines[point.place]
            lines[point.place] = LineProfile(line.count or count, line.seconds + time / 1000)
    return dict(lines)
