"""Saving a job's file in place."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mapfold import Error
from mapfold.core.jobs.files import ScriptFile

FORMS = [
    *(("", encoding) for encoding in ("utf-8", "cp1252", "utf-16-le", "utf-16-be")),
    *(("\ufeff", encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")),
]
FIRST = 'var city = "Besançon"; // The café that the report is about.'
LINES = st.sampled_from(["}", "  emit(this.a, 1);", "\t// déjà vu ", "x\x0c"])
ENDS = st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]]).map(st.sampled_from)


@pytest.mark.parametrize(("mark", "encoding"), FORMS)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_changing_one_line_changes_just_that_line(tmp_path, mark, encoding, data):
    lines = [FIRST, *data.draw(st.lists(LINES, min_size=1, max_size=8))]
    ends = data.draw(st.lists(data.draw(ENDS), min_size=len(lines), max_size=len(lines)))
    ends[-1] *= data.draw(st.booleans())

    def content():
        return (mark + "".join(map(str.__add__, lines, ends))).encode(encoding)

    (path := tmp_path / "job.js").write_bytes(content())
    file = ScriptFile.read(path)
    shown = file.text.split("\n")
    assert shown[: len(lines)] == lines
    at = data.draw(st.integers(1, len(lines) - 1))
    shown[at] = lines[at] = data.draw(LINES)
    saved = file.write("\n".join(shown))
    assert path.read_bytes() == content()
    assert (saved.text, saved.is_changed_on_disk()) == ("\n".join(shown), False)


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        (b"a\r\nb\nc\r\n", "a\nnew\nb\nc\n", b"a\r\nnew\r\nb\nc\r\n"),
        (b"a\rb\nc\n", "a\n\nc\n", b"a\r\r\nc\n"),
        (b"a", "a\né", "a\né".encode()),
    ],
)
def test_new_lines(tmp_path, old, text, new):
    (path := tmp_path / "job.js").write_bytes(old)
    assert (ScriptFile.read(path).write(text).text, path.read_bytes()) == (text, new)


def test_a_letter_that_the_encoding_lacks_loses_nothing(tmp_path):
    (path := tmp_path / "job.js").write_text(FIRST, "cp1252")
    with pytest.raises(Error, match=re.escape("no 'ж' (line 2)")):
        ScriptFile.read(path).write(f"{FIRST}\nж")
    assert path.read_text("cp1252") == FIRST


def test_a_change_by_another_program_is_noticed(tmp_path):
    file = ScriptFile(tmp_path / "job.js").write("a")
    file.path.write_text("b")
    assert file.is_changed_on_disk()
