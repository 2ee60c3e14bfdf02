import re
import sys

import pytest

from mapfold.cli import main
from mapfold.core.commands.request import COMMANDS
from mapfold.core.query import language, operators
from mapfold.core.query.expressions import parsing as expressions
from mapfold.core.query.pipeline import accumulators, parsing
from mapfold.core.query.pipeline.windows.operator import WINDOW_OPERATORS
from mapfold.core.query.updates import modifiers
from mapfold.gui.actions import _MENUS, Action
from tests.docs.pages import PAGES, prose, section, text

TABLES = {
    "Commands": COMMANDS,
    "Query operators": operators.OPERATORS | language.FIELD_OPERATORS | language.DOCUMENT_OPERATORS,
    "Update operators": modifiers.OPERATORS,
    "Stages": parsing.STAGES,
    "Accumulators": accumulators.ACCUMULATORS,
    "Window operators": WINDOW_OPERATORS,
    "Expressions": expressions.OPERATORS,
}


@pytest.mark.parametrize("title", TABLES)
def test_the_manual_lists_just_what_is_supported(title):
    [listed] = re.findall(rf"### {title}\n\n```\n(.*?)```", text("differences.md"), re.DOTALL)
    assert listed.split() == sorted(TABLES[title])


@pytest.mark.skipif(sys.platform == "darwin", reason="the table has the other systems' keys")
def test_the_keys_that_the_manual_lists_are_the_menus():
    cells = re.findall(r"(?m)^\| (.*?) \|", section("window.md", "Keys"))[1:]
    listed = {key for cell in cells for key in cell.split(", ")}
    assert listed
    assert listed <= {key for action in Action for key in action.value.keys}


def test_menu_entries_are_where_the_manual_says():
    entries = {
        (title.replace("&", ""), action.value.text.replace("&", "").rstrip("…"))
        for title, menu in _MENUS.items()
        for action in filter(None, menu)
    }
    manual = " ".join(word for page in PAGES for word in prose(page).split())
    named = set(re.findall(r"\*\*(\w+) ▸ (.*?)…?\*\*", manual))
    assert named
    assert named <= entries


def options(words):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", words))


def help_of(capsys, *command):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    return capsys.readouterr().out


def test_the_manual_lists_just_the_commands_and_their_options(capsys):
    commands = re.findall(r"(?m)^## ([\w-]+)$", text("command-line.md"))
    assert set(commands) == set(re.findall(r"(?m)^    ([a-z][a-z-]*)", help_of(capsys)))
    for command in commands:
        declared = options(help_of(capsys, command)) - {"-h", "--help", "--db"}
        assert options(section("command-line.md", command)) - {"--db"} == declared, command
