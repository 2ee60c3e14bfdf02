"""Files as real programs write them, each beside the outcome that it should have."""

import bz2
import gzip
import json
import lzma
from pathlib import Path

import bson
import pytest
from bson import json_util

from mapfold import Error
from mapfold.core.transfer.exporting import export_file
from mapfold.core.transfer.importing import import_file
from mapfold.core.transfer.inventory import collection_name
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.values.stored import canonical

FILES = Path(__file__).parent / "files"
SAMPLES = sorted(path.name for path in FILES.glob("[a-z]*") if ".expected" not in path.name)


def check_outcome(db, stored, path, expectation):
    expected = json_util.loads(expectation.read_text("utf-8"))
    if "error_mentions" in expected:
        with pytest.raises(Error) as refusal:
            import_file(db, path, "rows", drop=True)
        assert all(part in str(refusal.value) for part in expected["error_mentions"]), path
        return
    report = import_file(db, path, "rows", drop=True)
    if "options" in expected:
        assert all(part in " ".join(report.notes) for part in expected["note_mentions"]), path
        flag, value = expected["options"]
        options = ImportOptions(**{flag.removeprefix("--"): value})
        report = import_file(db, path, "rows", drop=True, options=options)
    documents = canonical(expected["documents"])
    assert report.count == len(documents), path
    assert stored(ids="_id" in documents[0]) == documents, path


def expectation_of(path):
    return path.with_name(f"{path.name.partition('.')[0]}.expected.json")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_has_its_expected_outcome(db, stored, name):
    check_outcome(db, stored, FILES / name, expectation_of(FILES / name))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_the_shared_files_have_their_expected_outcomes(db, stored, shared, tmp_path, compress):
    paths = [path for path in (shared / "inputs").glob("[a-z]*") if ".expected" not in path.name]
    assert paths
    for path in sorted(paths):
        if path.suffix != ".gz" or compress is bytes:
            (tmp_path / path.name).write_bytes(compress(path.read_bytes()))
            check_outcome(db, stored, tmp_path / path.name, expectation_of(path))


@pytest.mark.parametrize("name", ["zips", "restaurants", "books", "countries", "flights"])
def test_public_json_reads_as_pymongo_reads_it(db, stored, shared, name):
    path = shared / "data" / f"{name}.json.gz"
    text = gzip.decompress(path.read_bytes()).decode()
    array = text if text.startswith("[") else f"[{','.join(text.strip().splitlines())}]"
    expected = json_util.loads(array)
    assert import_file(db, path, collection_name(path)).notes == ()
    assert stored(name, ids="_id" in expected[0]) == expected


def test_airport_codes_stay_text(db, stored, shared):
    assert import_file(db, shared / "data" / "airports.csv.gz", "rows").count == 3376
    airports = {airport["iata"]: airport for airport in stored()}
    assert airports["0E0"]["city"] == "Moriarty"
    assert airports["00M"]["longitude"] == -89.23450472
    assert any(airport["state"] == "NA" for airport in airports.values())


def test_csv_spectrum(db, stored, shared):
    folder = shared / "formats" / "csv-spectrum"
    paths = sorted(folder.glob("csvs/*.csv"))
    assert paths
    for path in paths:
        import_file(db, path, "rows", drop=True, options=ImportOptions(all_text=True))
        assert stored() == json.loads((folder / "json" / f"{path.stem}.json").read_bytes()), path


def test_the_bson_corpus_survives_import_and_export(db, load, stored, shared, tmp_path):
    texts, expected = [], []
    for path in sorted((shared / "formats" / "bson-corpus").glob("*.json")):
        for case in json.loads(path.read_bytes())["valid"]:
            for form in ("canonical_extjson", "degenerate_extjson"):
                if form in case and not case.get("lossy"):
                    texts.append(f'{{"case": {case[form]}}}')
                    expected.append(case.get("converted_bson", case["canonical_bson"]).lower())
    assert any("$symbol became text" in note for note in load("\n".join(texts), "c.json").notes)
    assert [bson.encode(row["case"]).hex() for row in stored()] == expected

    export_file(stored(), tmp_path / "again.json")
    import_file(db, tmp_path / "again.json", "again")
    assert [bson.encode(row["case"]).hex() for row in stored("again")] == expected
