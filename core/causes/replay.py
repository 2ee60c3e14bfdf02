"""Running a job again with origin tracking. It drives resources/js/trial/causes."""

from __future__ import annotations

import json
import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from mapfold.core.browsing.places import Path
from mapfold.core.causes.links import Link
from mapfold.core.causes.tracking.program import TrackedProgram
from mapfold.core.insight.debugger.debuggee import Debuggee
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.javascript.functions import Functions
from mapfold.core.store.spool import Spool
from mapfold.core.values.stored import decode, encode
from mapfold.core.watch import Watch


@dataclass(frozen=True)
class ReplayedValue:
    """An odd value in a replay's rows. The `trail` leads back from it, if it was followed."""

    key: Any
    path: Path
    kind: str
    trail: tuple[Link, ...]


@dataclass(frozen=True)
class Replayed:
    """`key_count` is how many of the wanted keys were emitted."""

    values: list[ReplayedValue]
    key_count: int


def replay(debuggee: Debuggee, keys: list[Any], watch: Watch, path: Path = ()) -> Replayed:
    """The odd values in the rows of these keys, at or below `path`."""
    with closing(TrialClient()) as client:
        return _Replay(debuggee, client, watch).run(keys, path)


class _Replay:
    def __init__(self, debuggee: Debuggee, client: TrialClient, watch: Watch) -> None:
        self._debuggee, self._client, self._watch = debuggee, client, watch
        self._program = TrackedProgram(debuggee.functions)
        self._ids: list[Any] = []
        self._texts: Spool[str] = Spool()  # The input as it was read, a batch at a time.
        self._starts: list[int] = []

    def run(self, keys: list[Any], path: Path) -> Replayed:
        client, effects = self._client, self._debuggee.effects
        # A map that leaves something behind cannot be run again for one document.
        is_tracked_at_once = bool(effects.state) or effects.keys_share_state
        client.open(self._debuggee.functions, self._watch, "causes")
        client.run("scope", "makeRepeatable", 0, str(time.time_ns() // 10**6))
        client.run("map", "wantKeys", encode(keys), effects.keys_share_state)
        if is_tracked_at_once:
            self._begin_tracking()
        else:
            self._compile(self._program.watched)
        self._map()
        if not is_tracked_at_once:
            self._begin_tracking()
        client.run("reduce", "endMapping")
        client.call("reduce", "order_keys")
        for stage in list(self._debuggee.functions.sources)[1:]:
            self._watch.progress(stage, 0, 0)
            client.run(stage, "finishGroups", stage)
        positions = json.loads(client.run("reduce", "findSuspects", json.dumps(path)))
        if not is_tracked_at_once:
            self._map_again(positions)
        return Replayed(list(self._odd_values()), client.run("reduce", "wantedKeyCount"))

    def _compile(self, functions: Functions) -> None:
        self._client.run("scope", "define", encode(functions.variables))
        sources = json.dumps(functions.sources)
        self._client.run("map", "compileStages", sources, functions.skip_single_values)

    def _begin_tracking(self) -> None:
        self._client.run("scope", "beginTracking", json.dumps(sorted(self._program.shadows)))
        self._compile(self._program.tracked)

    def _map(self) -> None:
        """Each batch is read while the worker maps the one before."""
        client, total = self._client, self._debuggee.input_size(self._watch)
        self._watch.progress("map", 0, total)
        with closing(self._debuggee.batches(self._watch)) as batches:
            for batch in batches:
                text, first = encode(batch), len(self._ids)
                if client.is_busy:
                    client.receive("map")
                client.send("run", "mapInput", text, first)
                self._texts.append(text)
                self._starts.append(first)
                self._ids += [document.get("_id") for document in batch]
                self._watch.progress("map", first, total)
        if client.is_busy:
            client.receive("map")

    def _map_again(self, positions: list[int]) -> None:
        for number, chosen in groupby(positions, lambda at: bisect_right(self._starts, at) - 1):
            text, first = self._texts[number], self._starts[number]
            self._client.run("map", "mapAgain", text, first, json.dumps(list(chosen)))

    def _odd_values(self) -> Iterator[ReplayedValue]:
        for key, path, kind, links in json.loads(self._client.run("reduce", "oddValues")):
            yield ReplayedValue(decode(key), tuple(path), kind, tuple(map(self._link, links)))

    def _link(self, facts: dict[str, Any]) -> Link:
        site, position, via = (facts.pop(name, None) for name in ("site", "position", "via"))
        link = Link(**facts, via=via and self._link(via))
        if site is not None:
            link = replace(link, site=self._program.sites[site])
        return link if position is None else replace(link, document=self._ids[position])
