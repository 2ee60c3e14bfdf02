import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")


EXAMPLES = {
    f"{page.name} {number}": example
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, example in enumerate(
        re.findall(r"```python\n(import mapfold\n.*?)```", page.read_text("utf-8"), re.DOTALL), 1
    )
    if "print(" in example
}


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example_prints_what_its_comment_says(example, tmp_path, monkeypatch, capsys):
    assert not re.search(r"mongodb(\+srv)?://", example), "it would connect to somebody's server"
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert capsys.readouterr().out == example.rpartition("# ")[2]


def test_ci_ends_with_the_test_command():
    command = (ROOT / ".ci" / "run").read_text("utf-8").splitlines()[-1]
    assert "pytest" in command
    assert command in README.splitlines()
