"""Generate commands, and compare mapfold's answers with a real mongod's.

    python -m tests.differential.run [--cases 20000] [--seed 0] [--kind KIND]... [--uri URI]

Each module in `kinds` has `case(chance)`, which returns collections and steps as in the conformance
cases, without answers. A step may set `unordered`, `any_field_order` or `any_error`.
"""

import argparse
import importlib
import pkgutil
import random
import sys
import tempfile
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pymongo

import mapfold
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.stored import canonical
from tests import servers
from tests.conformance import check

KINDS = [each.name for each in pkgutil.iter_modules([str(Path(__file__).with_name("kinds"))])]


@contextmanager
def both_sides(uri):
    """mapfold's `command` and the server's, each on a scratch database."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mapfold.open(Path(folder, "differential.mapfold")) as ours,
        pymongo.MongoClient(uri, datetime_conversion="DATETIME_AUTO") as client,
        client.start_session() as session,
    ):
        theirs = client[f"differential_{uuid.uuid4().hex}"]
        yield ours.command, lambda command: theirs.command(command, session=session)
        client.drop_database(theirs.name)


def difference(kind, seed, ours, theirs):
    """What differs in one case, with all that is needed to see why; or None."""
    generate = importlib.import_module(f"tests.differential.kinds.{kind}").case
    collections, steps = generate(random.Random(f"{kind} {seed}"))
    for command in (ours, theirs):
        for name, documents in collections.items():
            # Emptying a collection costs the server far less than dropping it.
            check.answer(command, {"delete": name, "deletes": [{"q": {}, "limit": 0}]})
            check.answer(command, {"dropIndexes": name, "index": "*"})
            check.populate(command, {name: documents} if documents else {})
    for step in steps:
        wanted, got = (check.answer(side, step["command"]) for side in (theirs, ours))
        expected = {"expect": wanted}
        if "error" in wanted:
            expected = {"error": wanted["error"], "js_error": step.get("any_error")}
        if problem := check.verdict(step | expected, got, has_counts=False):
            story = [collections, *(each["command"] for each in steps[: steps.index(step) + 1])]
            lines = [f"{kind} {seed}: {problem}", *(shell_text(canonical(each)) for each in story)]
            return "\n  ".join([*lines, wanted.get("message", "")])
        if "error" in wanted or "writeErrors" in wanted:
            break  # How far a failed command got is not defined.
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first case")
    parser.add_argument("--kind", action="append", choices=KINDS)
    parser.add_argument("--uri", help="a server with TZ=UTC; by default one is started")
    parser.add_argument("--most", type=int, default=10, help="stop after so many differences")
    arguments = parser.parse_args()
    kinds, ran, differences = arguments.kind or KINDS, Counter(), 0
    with ExitStack() as stack:
        uri = arguments.uri or stack.enter_context(servers.mongod())
        sides = stack.enter_context(both_sides(uri))
        for seed in range(arguments.seed, arguments.seed + arguments.cases):
            kind = kinds[seed % len(kinds)]
            ran[kind] += 1
            if report := difference(kind, seed, *sides):
                print(report, flush=True)
                if (differences := differences + 1) == arguments.most:
                    break
    print(f"{differences} differences in {ran.total()} cases: {dict(ran)}")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
