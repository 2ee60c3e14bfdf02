from pathlib import Path
from typing import NamedTuple

import pytest

from mapfold.cli import main

ORDERS = "_id,region,total\n1,North,10\n2,South,2.5\n3,North,30\n"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def mapfold(tmp_path, monkeypatch, capsys):
    """Run a command in a folder whose workspace `shop.mapfold` has the collection `orders`."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as usage:
            status = usage.code
        return Outcome(status, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    Path("orders.csv").write_text(ORDERS)
    assert run("import", "shop.mapfold", "orders.csv").status == 0
    return run
