"""Running one call again, from the same state, as often as it takes to look into it."""

from __future__ import annotations

import json
from collections.abc import Generator
from contextlib import closing
from time import perf_counter
from typing import Any

from zlib_ng.zlib_ng import crc32

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.debugger.debuggee import Debuggee, StageCall
from mapfold.core.insight.debugger.probes import Probes, probes_throughout
from mapfold.core.insight.debugger.scopes import visible_at
from mapfold.core.insight.inputs import input_documents, input_with_id
from mapfold.core.insight.parts import InputPart, with_progress
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.insight.trial.turns import mapped_in_turns
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.runtime.interpreter import typed
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class Replay:
    """Each `run` has a fresh context, so nothing that one does can show in the next.

    Where calls may share state, all those before this one are made first, each time.
    """

    def __init__(self, debuggee: Debuggee, call: StageCall, watch: Watch) -> None:
        self._debuggee, self._call = debuggee, call
        listing, effects = debuggee.listing, debuggee.effects
        self._probes = probes_throughout(listing, reads_variables=True)
        self._names = json.dumps([list(visible_at(point).items()) for point in listing.points])
        self._position, self._input = call.position, ""
        self._checksum: int | None = None  # Of the documents that are mapped before the call.
        self._is_from_start = effects.documents_share_state
        if call.stage == "map":
            if self._is_from_start and call.position is None:
                self._position = self._find_position(watch)
            self._input = typed(encode([None, self._document(watch)]))
        else:
            self._is_from_start = effects.keys_share_state
            if not self._is_from_start:  # Its input is gathered once, by code without probes.
                with debuggee.context("recorder", Probes({}), watch) as client:
                    self._hold_key(client, watch)
                    self._input = client.run(call.stage, "heldInput")

    def run(self, request: Document, watch: Watch) -> Any:
        """What `replay` in resources/js/trial/debugger/recorder.js answers."""
        start, stage = perf_counter(), self._call.stage
        with self._debuggee.context("recorder", self._probes, watch) as client:
            if stage == "map" and self._is_from_start and self._position:
                client.run(stage, "discardEmits")
                parts = self._debuggee.parts(watch, most=self._position)
                self._map(client, with_progress(parts, self._position, watch))
            if stage != "map" and self._is_from_start:
                self._hold_key(client, watch)
            else:
                client.run(stage, "holdInput", stage, self._input)
            # The dearer it was to get here, the more is worth taking back.
            request = request | {"milliseconds": (perf_counter() - start) * 1000}
            return json.loads(client.run(stage, "replay", self._names, json.dumps(request)))

    def _hold_key(self, client: TrialClient, watch: Watch) -> None:
        stage, key = self._call.stage, self._call.subject
        if stage not in self._debuggee.functions.sources:
            raise Error(ErrorCode.BadValue, f"this job has no {stage}")
        client.run("map", "follow", encode(key), self._is_from_start)
        self._map(client, self._debuggee.key_parts([key], watch))
        if not client.run("map", "valueCount"):
            raise Error(ErrorCode.BadValue, f"no document emits the key {brief(key)}")
        client.end_mapping()
        if obstacle := client.run(stage, "holdFollowedKey", stage):
            raise Error(ErrorCode.BadValue, f"{stage} is not called for {brief(key)}: {obstacle}")

    def _map(self, client: TrialClient, parts: Generator[InputPart, None, None]) -> None:
        checksum = 0
        with closing(parts):
            for part, _, _ in mapped_in_turns(parts, self._debuggee.mapping, client):
                checksum = crc32(part.text.encode(), checksum)
        if self._checksum not in (None, checksum):
            raise Error(ErrorCode.QueryPlanKilled, "the input has changed; debug the job again")
        self._checksum = checksum

    def _document(self, watch: Watch) -> Document:
        database, job, id_ = self._debuggee.database, self._debuggee.job, self._call.subject
        found = input_with_id(database, job, id_, watch)
        if len(found) != 1 and self._position is not None:  # A view's `_id`s may repeat.
            found = list(input_documents(database, job, watch, skip=self._position, most=1))
        if not found or sort_key(found[0].get("_id")) != sort_key(id_):
            raise self._absence()
        return found[0]

    def _find_position(self, watch: Watch) -> int:
        database, job, wanted = self._debuggee.database, self._debuggee.job, self._call.subject
        with closing(input_documents(database, job, watch, fields=())) as documents:
            for position, document in enumerate(documents):
                if sort_key(document.get("_id")) == sort_key(wanted):
                    return position
        raise self._absence()

    def _absence(self) -> Error:
        document = brief({"_id": self._call.subject})
        return Error(ErrorCode.BadValue, f"the job's input has no document {document}")
