"""`explain`: how a command finds its documents. It writes nothing, and runs no job."""

from __future__ import annotations

from itertools import count
from time import perf_counter

from mapfold.core.commands.aggregate import leading_scan
from mapfold.core.commands.reads import scan_for
from mapfold.core.commands.request import COMMANDS, Request, command
from mapfold.core.commands.view_reads import later_stages
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.indexes.lookups import Lookup
from mapfold.core.query.scan import Scan
from mapfold.core.values.types import Document, integer

_FILTER_NAMES = {"find": "filter", "update": "q", "delete": "q"} | dict.fromkeys(
    ("count", "distinct", "findAndModify", "mapReduce", "mapreduce"), "query"
)


@command("explain", options="verbosity")
def explain(request: Request) -> Document:
    fields = request.document("explain")
    name = next(iter(fields), "")
    if name != "aggregate" and name not in _FILTER_NAMES:
        raise Error(ErrorCode.IllegalOperation, f"the command {name!r} cannot be explained")
    inner = Request(fields, COMMANDS[name].options, request.context, request.cursors)
    is_measured = request.text("verbosity", "allPlansExecution") != "queryPlanner"
    with request.file.reading():
        scan = _scan(inner)
        source = scan.collection if scan else inner.namespace
        planner = {"namespace": str(source), "winningPlan": _plan(scan), "rejectedPlans": []}
        reply: Document = {"queryPlanner": planner}
        if scan and str(source) != str(inner.namespace):
            reply = _of_view(inner, scan, reply, is_measured=is_measured)
        elif is_measured:
            start = perf_counter()
            batches = scan.batches(frozenset()) if scan else ()
            returned = sum(len(batch.chosen) for batch in batches)
            reply["executionStats"] = _statistics(scan, returned, _milliseconds_since(start))
    return reply | {"command": fields}


def _of_view(request: Request, scan: Scan, cursor: Document, *, is_measured: bool) -> Document:
    """As on a server, the stages that the scan cannot do follow it in a list."""
    stages, rest = later_stages(request, _FILTER_NAMES.get(request.owner, ""))
    if is_measured:
        start, scanned = perf_counter(), count()
        rows = (row for row, _ in zip(scan.documents(rest.needs()), scanned, strict=False))
        returned = sum(1 for _ in rest.over(rows))
        time = _milliseconds_since(start)
        cursor = cursor | {"executionStats": _statistics(scan, next(scanned), time)}
        if stages:
            del cursor["executionStats"]["executionStages"]["executionTimeMillisEstimate"]
            stages[-1] = stages[-1] | {"nReturned": returned, "executionTimeMillisEstimate": time}
    return {"stages": [{"$cursor": cursor}, *stages]} if stages else cursor


def _milliseconds_since(start: float) -> int:
    return round((perf_counter() - start) * 1000)


def _scan(request: Request) -> Scan | None:
    if request.owner == "aggregate":
        return leading_scan(request)
    if request.owner in ("update", "delete"):
        statements = request.documents(f"{request.owner}s")
        if len(statements) != 1:
            raise Error(ErrorCode.InvalidLength, "explain takes one statement at a time")
        fields = {request.owner: request.namespace.collection, **statements[0]}
        request = Request(fields, frozenset(fields), request.context, request.cursors)
    return scan_for(request, _FILTER_NAMES[request.owner])


def _plan(scan: Scan | None) -> Document:
    if not scan:
        return {"stage": "EOF"}
    selection, access = scan.selection, scan.access
    plan: Document = {"stage": "COLLSCAN", "direction": _direction(selection.sort.backwards)}
    if access and access.lookups:
        first, *others = stages = [_index_scan(each, access.backwards) for each in access.lookups]
        source = {"stage": "OR", "inputStages": stages} if others else first
        plan = {"stage": "FETCH", "inputStage": source}
    if scan.must_sort:
        pattern = {".".join(path): -1 if down else 1 for path, down in selection.sort.paths}
        plan = {"stage": "SORT", "sortPattern": pattern, "inputStage": plan}
    if selection.skip:
        plan = {"stage": "SKIP", "skipAmount": integer(selection.skip), "inputStage": plan}
    if selection.limit:
        plan = {"stage": "LIMIT", "limitAmount": integer(selection.limit), "inputStage": plan}
    return plan


def _index_scan(lookup: Lookup, backwards: bool | None) -> Document:
    index = lookup.index
    whole = ["[MaxKey, MinKey]" if backwards else "[MinKey, MaxKey]"]
    bounds = {} if lookup.is_bounded else {"indexBounds": dict.fromkeys(index.spec["key"], whole)}
    return {
        "stage": "IXSCAN",
        "keyPattern": dict(index.spec["key"]),
        "indexName": index.name,
        "isMultiKey": index.is_multikey,
        "isSparse": bool(index.spec.get("sparse")),
        "isPartial": "partialFilterExpression" in index.spec,
        "direction": _direction(backwards),
        **bounds,
    }


def _direction(backwards: bool | None) -> str:
    return "backward" if backwards else "forward"


def _statistics(scan: Scan | None, returned: int, time: int) -> Document:
    keys, documents = (scan.examined["keys"], _examined(scan)) if scan else (0, 0)
    figures = {"nReturned": returned, "executionTimeMillisEstimate": time}
    return {
        "executionSuccess": True,
        "nReturned": returned,
        "executionTimeMillis": time,
        "totalKeysExamined": keys,
        "totalDocsExamined": documents,
        "executionStages": _with_examined(_plan(scan), keys, documents) | figures,
    }


def _with_examined(stage: Document, keys: int, documents: int) -> Document:
    """The stages run as one loop, so only the last has a time and a number returned."""
    if "inputStage" in stage:
        stage = stage | {"inputStage": _with_examined(stage["inputStage"], keys, documents)}
    if stage["stage"] in ("IXSCAN", "OR"):
        return stage | {"keysExamined": keys}
    return stage | {"docsExamined": documents} if stage["stage"] in ("COLLSCAN", "FETCH") else stage


def _examined(scan: Scan) -> int:
    """Without an index or a limit every document is looked at, by Python or by SQLite."""
    is_whole = not scan.access and (scan.must_sort or not scan.selection.limit)
    return scan.collection.count if is_whole else scan.examined["documents"]
