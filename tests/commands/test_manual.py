import re
from pathlib import Path

import pytest

from mapfold.core.commands.local import COMMANDS
from mapfold.core.query import language, operators
from mapfold.core.query.expressions import parsing as expressions
from mapfold.core.query.pipeline import accumulators, parsing
from mapfold.core.query.updates import modifiers

MANUAL = Path(__file__).parents[2] / "docs" / "database.md"
TABLES = {
    "Commands": COMMANDS,
    "Query operators": operators.OPERATORS | language.FIELD_OPERATORS | language.DOCUMENT_OPERATORS,
    "Update operators": modifiers.OPERATORS,
    "Stages": parsing.STAGES,
    "Accumulators": accumulators.ACCUMULATORS,
    "Expressions": expressions.OPERATORS,
}


@pytest.mark.parametrize("title", TABLES)
def test_the_manual_lists_just_what_is_supported(title):
    [listed] = re.findall(rf"### {title}\n\n```\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    assert listed.split() == sorted(TABLES[title])
