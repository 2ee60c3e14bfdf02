"""A job's context serves the next job, which must find no trace of it."""

import json
from contextlib import closing

import pytest

from mapfold.core.javascript.runtime import realm
from mapfold.core.javascript.runtime.interpreter import Interpreter

# Every property that code can reach, in order, with its attributes and which object it holds.
SURVEY = """function () {
  const seeds = [[].keys(), new Map().keys(), new Set().keys(), ""[Symbol.iterator](),
    "".matchAll(""), [].keys().map(String), Iterator.from({next() {}}), (function* () {})(),
    async () => {}, (async function* () {})(), ObjectId("0".repeat(24))];
  const numbers = new Map([globalThis, ...seeds].map((each, number) => [each, number]));
  const named = (value) => {
    if (Object(value) !== value) return String(value);
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    return numbers.get(value);
  };
  const lines = [new Error("x").stack.split("\\n").length];
  for (const object of numbers.keys()) {
    lines.push(named(Object.getPrototypeOf(object)), Object.isExtensible(object));
    for (const name of Reflect.ownKeys(object)) {
      if (name === "timeOrigin") continue; // When the context was made.
      const member = Object.getOwnPropertyDescriptor(object, name);
      lines.push(`${String(name)} ${Object.values(member).map(named)}`);
    }
  }
  return JSON.stringify(lines);
}"""
UNDONE = [
    "leaked = 1; (0, eval)('var declared = 2; function helper() {}')",
    "Array = Math = JSON = ObjectId = emit = null",
    "Array.prototype.last = 1; Array.prototype.push = Array.sum = null",
    "for (const word of ['__proto__', 'constructor', 'toString']) ({})[word].count = 1",
    "Object.defineProperty(Math, 'max', {get: () => 1, enumerable: true})",
    "Object.setPrototypeOf(Map.prototype, {a: 1}); Date.prototype.getTime = null",
    "[].keys().__proto__.next = (function* () {}).prototype.__proto__.next = null",
    "ObjectId.prototype.toString = null; Reflect.ownKeys = Reflect.deleteProperty = null",
    "Error.stackTraceLimit = 0; Error.prepareStackTrace = () => 'gone'",
    "Object.prototype.get = Object.prototype.writable = () => 1",
    "Promise.resolve().then(() => { leaked = 1 })",
    "/a/.test('a'); RegExp.$1",
    "kept = new Array(1e6).fill(0.5); kept.self = kept",
]
LASTING = [
    "Object.freeze(Array.prototype)",
    "Object.preventExtensions(Math.max)",
    "delete Math.max",
    "Object.defineProperty(globalThis, 'fixed', {value: 1})",
    "var much = new Uint8Array(8e8), more = {}",
    "const kept = new Array(1e6).fill(0.5); Promise.resolve().then(() => kept)",
]


@pytest.fixture(autouse=True)
def ready(monkeypatch):
    monkeypatch.setattr(realm, "_ready", {})
    realm.make_ready("engine")


def survey():
    with closing(Interpreter("engine")) as js:
        return json.loads(js.call("survey", SURVEY, None, []))


@pytest.mark.parametrize("code", UNDONE + LASTING)
def test_the_next_job_finds_the_language_as_new(code):
    used = realm._ready["engine"]
    js = Interpreter("engine")
    js.define({"limit": 5, "String": "hidden"} if "leaked" in code else {})
    js.call("map", f"function () {{ {code} }}", None, [])
    js.close_and_prepare_next()
    assert (realm._ready["engine"] is used) == (code in UNDONE)
    assert survey() == survey()  # The first takes the ready realm, so the second has a new one.


@pytest.mark.parametrize("size", [0, 3e7, 1e8])
def test_garbage_is_collected_whatever_the_last_job_held(size):
    js = Interpreter("engine")
    js.call("map", f"function () {{ var much = new Uint8Array({size}), more = {{}}; }}", None, [])
    js.close_and_prepare_next()
    cycles = "for (var i = 0; i < 500; i++) { var o = {b: new ArrayBuffer(1e5)}; o.o = o; }"
    with closing(Interpreter("engine", heap_mb=16)) as js:
        assert js.call("map", f"function () {{ {cycles} return i; }}", None, []) == 500


def test_a_job_s_changes_never_reach_the_next(db):
    db.command({"insert": "c", "documents": [{"word": "constructor"}]})
    body = "seen = (globalThis.seen || 0) + 1; var c = ({})[this.word]; c.n = (c.n || 0) + 1;"
    job = {"map": f"function () {{ {body} emit(seen, c.n) }}", "reduce": "(key, all) => all[0]"}
    for _ in range(5):
        reply = db.command({"mapReduce": "c", **job, "out": {"inline": 1}})
        assert reply["results"] == [{"_id": 1, "value": 1}]
