"""Copied code sends what the pipeline holds. A language without its driver is skipped."""

import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import bson
import pymongo
import pytest
from bson import Binary, Code, DatetimeMS, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex
from bson.raw_bson import RawBSONDocument

from mapfold import Error
from mapfold.core.translate.texts import as_code
from tests.jobs.scripts import job_in

VALUES = {
    "plain": [None, True, 3, -(2**31), [], {}, [None], [[1]]],
    "text": "é $x {$y} '\"\\ \\u0041\n\u2028\U0001f600",
    "doubles": [3.0, -0.0, 0.1, 1e22, 1e-7, float("inf"), float("-inf")],
    "exact": [Int64(3), Int64(-(2**63)), Decimal128("3.10")],
    "id": ObjectId("0123456789abcdef01234567"),
    "dates": [datetime(1969, 2, 28, 1, 2, 3, 4000), DatetimeMS(-(2**46))],
    "binary": [b"\0\xff", Binary(b"0123456789abcdef", 4), Binary(b"x", 128)],
    "regex": Regex("^a/b\\d", "im"),
    "timestamp": bson.Timestamp(2**31 + 5, 6),
    "code": [Code("f()"), Code("g(x)", {"x": Int64(1)})],
    "bounds": [MinKey(), MaxKey()],
    "names": [{"b": 1, "10": 1, "2": 2}, {"0": 1, "1": 2}, {"__proto__": 1, "a b": 2}],
}
STAGES = [
    {"$match": {}},
    {"$project": {"v": {"$literal": VALUES}, "nan": {"$literal": float("nan")}}},
]
PIPELINE = {"aggregate": "in put", "pipeline": [*STAGES, {"$out": "copied"}], "cursor": {}}
PIPELINE |= {"allowDiskUse": True, "maxTimeMS": 9000}
QUERY = {"find": "in put", "filter": {"_id": {"$gt": 0}}, "projection": {"a": 0}}
QUERY |= {"sort": {"a": 1, "2": -1}, "skip": 1, "limit": 2, "maxTimeMS": 9000}
JAR = Path("/usr/share/java/mongo-java-driver.jar")
# The PHP library's two methods, over the extension that it needs. An old one has no `new Int64`.
PHP = """<?php
class Library {
    function __construct(public $manager, public $name = null) {}
    function selectCollection($name) { return new Library($this->manager, $name); }
    function aggregate($stages, $options) {
        $fields = ['aggregate' => $this->name, 'pipeline' => $stages, 'cursor' => (object) []];
        $this->manager->executeCommand('pasted', new MongoDB\\Driver\\Command($fields + $options));
    }
    function find($filter, $options) {
        $query = new MongoDB\\Driver\\Query($filter, $options);
        $this->manager->executeQuery("pasted.$this->name", $query);
    }
}
function long($number) {
    if (version_compare(phpversion('mongodb'), '1.16') >= 0)
        return new MongoDB\\BSON\\Int64($number);
    $state = serialize(['integer' => "$number"]);
    return unserialize('C:18:"MongoDB\\BSON\\Int64":' . strlen($state) . ':{' . $state . '}');
}
$db = new Library(new MongoDB\\Driver\\Manager('%s'));
%s"""
NODE = """(async () => {
const client = new (require("mongodb").MongoClient)("%s"), db = client.db("pasted");
%s
await client.close();
})();"""
JAVA = """%s
class Pasted { public static void main(String[] none) {
var db = new com.mongodb.MongoClient(new com.mongodb.MongoClientURI("%s")).getDatabase("pasted");
%s
} }"""


def execute(language, code, uri, folder):
    if language == "python":
        with pymongo.MongoClient(uri) as client:
            *imports, call = code.split("\n\n")
            exec("\n".join([*imports, f"list({call})"]), {"db": client.pasted})
        return
    code = code.replace("new \\MongoDB\\BSON\\Int64(", "long(")
    imports, _, statements = code.partition("\n\n")
    probe, text, command = {
        "node": (["node", "-e", "require('mongodb')"], NODE % (uri, code), ["node"]),
        "php": (["php", "--ri", "mongodb"], PHP % (uri, code), ["php"]),
        "java": (
            ["javap", "-cp", JAR, "org.bson.Document"],
            JAVA % (imports, uri, statements),
            ["java", "-Dfile.encoding=UTF-8", "-cp", JAR],
        ),
    }[language]
    if (
        not shutil.which(probe[0])
        or subprocess.run(probe, capture_output=True, check=False).returncode
    ):
        pytest.skip(f"there is no driver for {language}")
    (path := folder / f"pasted.{language.replace('node', 'cjs')}").write_text(
        text, encoding="utf-8"
    )
    subprocess.run([*command, path], check=True)


@pytest.mark.parametrize("language", ["python", "node", "php", "java"])
def test_a_driver_sends_every_type_and_option(mongod, tmp_path, language):
    with pymongo.MongoClient(mongod) as client:
        client.drop_database(db := client.pasted)
        db["in put"].insert_one({"_id": 1})
        db.command(PIPELINE | {"pipeline": [*STAGES, {"$out": "wanted"}]})
        db.command("profile", 2)
        for command in (PIPELINE, QUERY):
            execute(language, as_code(command, language), mongod, tmp_path)
        raw = db.with_options(bson.CodecOptions(RawBSONDocument))
        assert raw.copied.find_one().raw == raw.wanted.find_one().raw
        sent = db.system.profile.find_one({"command.find": "in put"})["command"]
        assert {name: sent[name] for name in QUERY} == QUERY
        assert list(sent["sort"]) == ["a", "2"]
        client.drop_database(db)


@pytest.mark.parametrize("command", [PIPELINE, QUERY, PIPELINE | {"$db": "shop"}])
def test_shell_code_evaluates_to_the_same_command(command):
    sent = job_in(as_code(command, "shell")).command()
    assert bson.encode(dict(sorted(sent.items()))) == bson.encode(dict(sorted(command.items())))


def test_csharp_spells_what_has_no_implicit_conversion():
    values = [None, Int64(3), 3.0, datetime(2020, 1, 2), bson.Timestamp(2**32 - 1, 6), {}, []]
    code = as_code({"aggregate": "c", "pipeline": [{"$match": {"a": values}}]}, "csharp")
    assert [line.strip(" ,") for line in code.split("\n")[7:14]] == [
        *("BsonNull.Value", "3L", "3.0", "new DateTime(2020, 1, 2, 0, 0, 0, 0, DateTimeKind.Utc)"),
        *("new BsonTimestamp(-1, 6)", "new BsonDocument()", "new BsonArray()"),
    ]


@pytest.mark.parametrize("language", ["java", "csharp", "json"])
def test_an_option_that_would_be_lost_is_refused(language):
    with pytest.raises(Error, match="the option collation cannot be copied"):
        as_code(PIPELINE | {"collation": {"locale": "fr"}}, language)
