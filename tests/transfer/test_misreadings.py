"""Files that are easily taken for something else."""

import io
import random
import tempfile
import zipfile

import pytest

from mapfold import Error
from mapfold.core.transfer.tables import spool
from mapfold.core.transfer.zip_members import member_chunks

METHODS = [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]


def zipped(method, *files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as pack:
        for name, content in files:
            pack.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("amount", ["$1.200", "1.200 €", "£1.200"])
def test_money_with_three_digits_after_a_dot_needs_the_mark(load, stored, amount, separator):
    content = f"item{separator}price\nsofa{separator}{amount}\n"
    with pytest.raises(Error, match=r"could be 1\.2 or 1200"):
        load(content)
    load(content, decimal="comma")
    assert stored()[0]["price"] == 1200


@pytest.mark.parametrize(("other", "price"), [("$3.25", 1.2), ("$1.200.000", 1200)])
def test_another_amount_shows_the_mark(load, stored, other, price):
    load(f"item,price\na,$1.200\nb,{other}\n")
    assert stored()[0]["price"] == price


def test_footnote_marks_stay_text_unless_the_column_has_json(load, stored):
    content = "ref,ids\n[1],[1]\n[12],[]\n"
    assert "footnote" in load(content).notes[0]
    assert stored() == [{"ref": "[1]", "ids": [1]}, {"ref": "[12]", "ids": []}]
    load(content, types={"ref": "json"})
    assert stored()[0]["ref"] == [1]


@pytest.mark.parametrize("row", [",-", "-,-", "----,---", "-,kg", ",\u2013"])
def test_units_and_dashes_below_the_header_are_left_out(load, stored, row):
    assert "left out" in load(f"part,n\n{row}\nbolt,4\n").notes[0]
    assert stored() == [{"part": "bolt", "n": 4}]


@pytest.mark.parametrize("row", ["nut,-", "nut,NA", "nut,NaN", "nut,"])
def test_a_first_row_without_its_number_is_data(load, row):
    assert load(f"part,n\n{row}\nbolt,4\n").count == 2


def test_a_header_of_two_rows_needs_a_choice(load, stored):
    content = "Details,Values\npart,count\nbolt,4\n"
    with pytest.raises(Error, match="header could be this row, or the one on line 2"):
        load(content)
    load(content, header_row=2)
    assert stored() == [{"part": "bolt", "count": 4}]


def test_a_typed_header_may_be_in_capitals(load, stored):
    load("ZIP.STRING(),N.Int32()\n10001,007\n")
    assert stored() == [{"ZIP": "10001", "N": 7}]


@pytest.mark.parametrize("encoding", ["shift_jis", "euc_kr"])
def test_the_suggested_encoding_reads_the_file(load, stored, encoding):
    text = "東京都の天気は晴れです。" if encoding == "shift_jis" else "서울의 날씨는 맑습니다."
    content = ("n,text\n" + f"1,{text}\n" * 5).encode(encoding)
    with pytest.raises(Error, match="which may be") as caught:
        load(content, encoding="utf-8")
    load(content, encoding=caught.value.message.split()[-1])
    assert stored()[0]["text"] == text


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_with_one_name_twice_is_refused(load):
    with pytest.raises(Error, match=r"holds a\.csv twice"):
        load(zipped(METHODS[0], ("a.csv", "a\nx\n"), ("a.csv", "a\ny\n")), "rows.zip")


@pytest.mark.parametrize("method", METHODS)
def test_a_zip_member_comes_in_bounded_chunks_and_is_checked(method):
    content = bytes(3 << 20) + random.Random(1).randbytes(5000)
    with zipfile.ZipFile(io.BytesIO(zipped(method, ("a", content), ("b", b"")))) as archive:
        entry, empty = archive.infolist()
        chunks = list(member_chunks(archive, entry))
        assert b"".join(chunks) == content
        assert max(map(len, chunks)) <= 1 << 20
        assert not any(member_chunks(archive, empty))
        entry.CRC ^= 1
        with pytest.raises(zipfile.BadZipFile):
            list(member_chunks(archive, entry))


@pytest.mark.parametrize("has_room", [True, False])
def test_a_table_is_the_same_with_or_without_room_for_its_spool(
    load, stored, monkeypatch, tmp_path, has_room
):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path if has_room else tmp_path / "absent"))
    texts = ["a\0b", "c\\d", "é\t"] * 2000
    load("n,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts)))
    assert stored() == [{"n": n, "text": text} for n, text in enumerate(texts)]
