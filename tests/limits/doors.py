"""The ways into mapfold. Each takes a workspace whose collection `c` has one document."""

import os
import sys
import threading

import bson

import mapfold
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.javascript.literal import parse_document
from mapfold.core.mapreduce.job import Job
from mapfold.core.shell.session import Shell
from mapfold.core.transfer.importing import import_file
from mapfold.core.translate.translation import translate_job
from mapfold.core.wire.server import WireServer
from tests.jobs.scripts import job_in
from tests.wire.peer import REDUCE, Peer, message

MEMORY_BYTES = 1536 * 2**20
NEAR_MISS = "a" * 60 + "!"


def cap_memory():
    import resource

    if sys.platform == "linux":  # Elsewhere this limit is refused, or leaves out mapped memory.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    return os.getpid()


def enter(folder, door, *arguments):
    with mapfold.open(folder / "limits.mapfold") as db:
        db.command({"delete": "c", "deletes": [{"q": {}, "limit": 0}]})
        db.command({"insert": "c", "documents": [{"_id": 1, "text": NEAR_MISS}]})
        return door(db, *arguments)


def _raised(reply):
    for failure in reply.get("writeErrors", [] if reply["ok"] else [reply]):
        raise mapfold.Error(failure["code"], failure["errmsg"])
    return reply


def command(db, document):
    return _raised(db.command(document))


def nested_insert(db, levels):
    """Built here, since pickle cannot carry it."""
    document = {}
    for _ in range(levels - 1):
        document = {"a": document}
    return command(db, {"insert": "c", "documents": [document]})["n"]


def file(db, path):
    return import_file(db, path, "imported").count


def query(db, text):
    return db.command({"count": "c", "query": parse_document(text)})["n"]


def script(db, text):
    return db.command(job_in(text).command())["counts"]


def shell(db, text, stop_after=None):
    """What it printed. Stop is pressed a moment after that many lines."""
    lines, session = [], Shell(db)
    watch = _stopping(lines, stop_after)
    try:
        session.run(text, watch)
    finally:
        session.close()
    return lines


def job(db, map, options=None, stop_after=None):
    document = {"mapReduce": "c", "map": map, "reduce": REDUCE, "out": {"inline": 1}}
    return db.command(document | (options or {}), _stopping([], stop_after))["results"]


def _stopping(lines, count):
    def log(text):
        lines.append(text)
        if len(lines) == count:
            threading.Timer(0.05, watch.cancel).start()

    watch = mapfold.Watch(log=log)
    return watch


def insight(db, map):
    """The names of the tools that answered. The others refused."""
    answered = []
    for tool in (find_hints, check_job, translate_job):
        try:
            tool(db, Job(collection="c", map=map, reduce=REDUCE), mapfold.Watch())
            answered.append(tool.__name__)
        except mapfold.Error as error:
            if error.code == 1:  # A worker crashed.
                raise
    return answered


def wire(db, body):
    """None if the server hung up. Either way it must go on serving others."""
    with WireServer(db) as server, Peer(server) as bystander, Peer(server) as peer:
        reply = peer.exchange(message(body if type(body) is bytes else bson.encode(body)))
        assert bystander.ask({"ping": 1})["ok"]
    return reply and _raised(reply)
