"""Generate commands over dirty data, and compare the answers with and without typed columns.

    python -m tests.columnar.run [--cases 1000] [--seed 0]

A case is a workspace, with 100 commands and a few writes between them. Answers must agree in
every type, bit and position, and errors in their code and message.
"""

import argparse
import os
import random
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from unittest import mock

import mapfold
from mapfold.core.columnar.policy import SWITCH
from mapfold.core.javascript.notation import shell_text
from mapfold.core.query import scan
from mapfold.core.store.columns.cache import SEGMENT_SIZE
from mapfold.core.values.stored import canonical, encode
from mapfold.core.watch import Watch
from tests.columnar import commands

COMMANDS_IN_A_CASE = 100


def answer(db, command, switch):
    with mock.patch.dict(os.environ, {SWITCH: switch}):
        try:
            return encode(
                db.command(command)
                if {"count", "distinct"} & {*command}
                else [*db.fetch(command, Watch())]
            )
        except mapfold.Error as error:
            return f"error {error.code}: {error}"


def fill(db, path, chance):
    """Some collections span three segments, by way of gaps in their documents' numbers."""
    documents = commands.documents(chance, chance.choice([6, 12, 30, 90]))
    has_gaps, third = chance.random() < 0.25, len(documents) // 3
    db.command({"insert": "d", "documents": commands.documents(chance, 8)})
    for part in range(3):
        db.command({"insert": "c", "documents": documents[part * third :][:third]})
        if has_gaps and part < 2:
            with closing(sqlite3.connect(path)) as file, file:
                last = (part + 1) * SEGMENT_SIZE - chance.randint(1, 2)
                file.execute("UPDATE collection SET last_number = ? WHERE name = 'c'", (last,))


def write(db, chance):
    [document], wanted = commands.documents(chance, 1), {"_id": chance.randrange(12)}
    del document["_id"]
    writes = [
        {"insert": "c", "documents": [{"_id": chance.random(), **document}]},
        {"update": "c", "updates": [{"q": wanted, "u": document}]},
        {"delete": "c", "deletes": [{"q": wanted, "limit": 1}]},
    ]
    db.command(chance.choice(writes))


def differences(seed, tally):
    """Reports on one case. `tally` counts the commands, and those answered by columns alone."""
    chance = random.Random(seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        mapfold.open(path := Path(folder, "columns.mapfold")) as db,
    ):
        fill(db, path, chance)
        for _ in range(COMMANDS_IN_A_CASE):
            if chance.random() < 0.1:
                write(db, chance)
            command = commands.command(chance)
            with mock.patch.object(scan, "read_block", wraps=scan.read_block) as read_block:
                got = answer(db, command, "always")
            wanted = answer(db, command, "never")
            tally["commands"] += 1
            tally["errors"] += wanted.startswith("error")
            tally["by columns"] += not (read_block.called or wanted.startswith("error"))
            if got != wanted:
                at = max(next((n for n, c in enumerate(got) if c != wanted[n : n + 1]), 0) - 80, 0)
                lines = [shell_text(canonical(command)), got[at : at + 200], wanted[at : at + 200]]
                yield "\n  ".join([f"seed {seed}: the command, then columns and documents", *lines])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first case")
    arguments, tally = parser.parse_args(), Counter(differences=0)
    for seed in range(arguments.seed, arguments.seed + arguments.cases):
        for report in differences(seed, tally):
            print(report, flush=True)
            tally["differences"] += 1
        if tally["differences"] >= 10:
            break
    print(dict(tally))
    return int(tally["differences"] > 0)


if __name__ == "__main__":
    sys.exit(main())
