"""Running a job again with origin tracking. It drives resources/js/trial/causes."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.places import Path
from mapfold.core.causes.links import Link
from mapfold.core.causes.tracking.program import TrackedProgram
from mapfold.core.insight.debugger.debuggee import Debuggee
from mapfold.core.insight.debugger.probes import Probes
from mapfold.core.insight.parts import InputPart
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.insight.trial.turns import mapped_in_turns
from mapfold.core.javascript.functions import Functions
from mapfold.core.store.spool import Spool
from mapfold.core.values.stored import decode, encode
from mapfold.core.watch import Watch


class ReplayedValue(Struct, frozen=True):
    """An odd value in a replay's rows. The `provenance` leads back from it, if it was followed."""

    key: Any
    path: Path
    kind: str
    provenance: tuple[Link, ...]


class Replayed(Struct, frozen=True):
    """`key_count` is how many of the wanted keys were emitted."""

    values: list[ReplayedValue]
    key_count: int

    def at(self, path: Path) -> ReplayedValue | None:
        return next((each for each in self.values if each.path == path), None)


def replay(debuggee: Debuggee, keys: list[Any], watch: Watch, path: Path = ()) -> Replayed:
    """The odd values in the rows of these keys, at or below `path`."""
    with debuggee.context("causes", Probes({}), watch) as client:
        return _Replay(debuggee, client, keys, watch).run(path)


class _Replay:
    def __init__(
        self, debuggee: Debuggee, client: TrialClient, keys: list[Any], watch: Watch
    ) -> None:
        self._debuggee, self._client, self._keys, self._watch = debuggee, client, keys, watch
        self._program = TrackedProgram(debuggee.functions)
        # A map that leaves something behind cannot be run again for one document.
        self._keeps_state = bool(debuggee.effects.state) or debuggee.effects.keys_share_state
        self._texts: Spool[str] = Spool()  # The documents that were mapped, a part at a time.
        self._starts = [0]  # Of each part, and the end. Positions count only those documents.
        self._part = lru_cache(1)(self._read_part)
        self._id_at = cache(lambda at: self._part_with(at).id_at(at))

    def run(self, path: Path) -> Replayed:
        client, effects = self._client, self._debuggee.effects
        client.run("map", "wantKeys", encode(self._keys), effects.keys_share_state)
        if self._keeps_state:
            self._begin_tracking()
        else:
            self._compile(self._program.watched)
        self._map()
        client.end_mapping()
        if not self._keeps_state:
            if len(self._keys) > 1:
                self._watch.progress("reduce", 0, 0)
                client.run("reduce", "passOverSoundKeys")
            self._begin_tracking()
        for stage in list(self._debuggee.functions.sources)[1:]:
            self._watch.progress(stage, 0, 0)
            client.run(stage, "finishGroups", stage)
        positions = json.loads(client.run("reduce", "findCandidates", json.dumps(path)))
        if not self._keeps_state:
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
        with closing(self._debuggee.key_parts(self._keys, self._watch)) as parts:
            for part, _, _ in mapped_in_turns(
                parts, lambda it: ("run", "mapInput", it.text, it.first), self._client
            ):
                self._texts.append(part.text)
                self._starts.append(part.end)

    def _read_part(self, number: int) -> InputPart:
        first, end = self._starts[number : number + 2]
        return InputPart(self._texts[number], first, end - first)

    def _part_with(self, position: int) -> InputPart:
        return self._part(bisect_right(self._starts, position) - 1)

    def _map_again(self, positions: list[int]) -> None:
        for part, group in groupby(positions, self._part_with):
            chosen = list(group)
            self._client.run("map", "mapAgain", part.text_at(chosen), json.dumps(chosen))

    def _odd_values(self) -> Iterator[ReplayedValue]:
        for key, path, kind, links in json.loads(self._client.run("reduce", "oddValues")):
            yield ReplayedValue(decode(key), tuple(path), kind, tuple(map(self._link, links)))

    def _link(self, facts: dict[str, Any]) -> Link:
        site, position, via = (facts.pop(name, None) for name in ("site", "position", "via"))
        link = Link(**facts, via=via and self._link(via))
        if site is not None:
            link = replace(link, site=self._program.sites[site])
        return link if position is None else replace(link, document=self._id_at(position))
