import pytest

from mapfold import Error
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.preview import ImportPreview, preview_file
from tests.transfer.workbooks import workbook


@pytest.fixture
def preview(tmp_path):
    def run(content, name="rows.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return preview_file(tmp_path / name, ImportOptions(**options))

    return run


def test_types_come_from_all_rows(preview):
    shown = preview("Sales\n\nzip;n\n" + "90210;1\n" * 300 + "00501;2\n")
    assert shown.documents == ({"zip": "90210", "n": 1},) * 50
    assert [(c.name, c.type) for c in shown.columns] == [("zip", "text"), ("n", "number")]
    assert (shown.is_table, shown.separator, shown.header_row) == (True, ";", 3)


def test_a_workbook_lists_its_sheets(preview):
    shown = preview(workbook([["a"], [1]], [["b"], [2]]), "rows.xlsx", sheet="Sheet2")
    assert (shown.documents, shown.sheets) == (({"b": 2},), ("Sheet1", "Sheet2"))


def test_json_has_no_columns_and_is_checked_past_what_is_shown(preview):
    assert preview('{"a": 1}', "rows.json") == ImportPreview(({"a": 1},))
    with pytest.raises(Error, match="line 61"):
        preview('{"a": 1}\n' * 60 + '{"a": ', "rows.json")


@pytest.mark.parametrize(
    ("content", "options", "option"),
    [
        ("a;b\n1,234;x\n", {}, "decimal"),
        ("a;b,c\n1;2,3\n", {}, "separator"),
        ("1,2\n3,4\n", {}, "header_row"),
        ("a\n01/02/2024\n", {"types": {"a": "date"}}, "date_order"),
        ("a\nx\n", {"types": {"a": "number"}}, "types"),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(preview, load, content, options, option):
    with pytest.raises(Error) as previewed:
        preview(content, **options)
    with pytest.raises(Error) as imported:
        load(content, **options)
    assert previewed.value.details["option"] == option
    assert str(previewed.value) == str(imported.value)
