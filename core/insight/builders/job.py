"""A job's code, written from fields to group by and measures to take."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from textwrap import indent

from mapfold.core.insight.builders.arithmetic import functions_for
from mapfold.core.insight.builders.choices import Key, Measure
from mapfold.core.insight.builders.elements import element_tests
from mapfold.core.insight.builders.predicates import predicate
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import Document

DATE_PARTS = {
    "day": '.toISOString().split("T")[0]',
    "month": '.toISOString().split("T")[0].slice(0, -3)',
    "year": ".getUTCFullYear()",
}


@dataclass(frozen=True)
class _Part:
    """A field of the emitted value. In `add`, `{to}` is that field and `{x}` is one value.

    Reduce runs `merge` for each value, and then `finish`.
    """

    start: str
    add: str
    merge: str
    finish: str = ""


def _extreme(comparison: str) -> _Part:
    is_beyond = "{to} === null || " + comparison
    keep = " {to} = {x};"
    return _Part("null", f"if ({is_beyond}){keep}", f"if ({{x}} !== null && ({is_beyond})){keep}")


_ADD = "{to} += {x};"
_PARTS = {
    "sum": _Part("0", _ADD, _ADD),
    "count": _Part("0", "{to} += 1;", _ADD),
    "min": _extreme("{x} < {to}"),
    "max": _extreme("{x} > {to}"),
    "seen": _Part(
        "[]",
        "{to}.push({x});",
        "for (const item of {x}) {to}.push(item);",
        "{to} = Array.from(new Set({to})).sort();",
    ),
}
_EXACT_PARTS = _PARTS | {
    "sum": _Part(
        "0", "{to} = sumExactly([{to}, {x}]);", "", "{to} = sumExactly(values.map((value) => {x}));"
    ),
    "min": _extreme("compareExactly({x}, {to}) < 0"),
    "max": _extreme("compareExactly({x}, {to}) > 0"),
}
_EXACT_MEAN = "{count} > 0 ? divideExactly({sum}, {count}) : null"
# The parts that each measure carries, and its result from them.
_RECIPES = {
    "sum": (("sum",), "{sum}"),
    "mean": (("sum", "count"), "{count} > 0 ? {sum} / {count} : null"),
    "min": (("min",), "{min}"),
    "max": (("max",), "{max}"),
    "distinct": (("seen",), "{seen}.length"),
}


def build_job(
    keys: list[Key],
    measures: list[Measure],
    arrays: Collection[str] = (),
    exact: Collection[str] = (),
    query: Document | None = None,
) -> Job:
    """The job that groups by the keys and takes the measures.

    `arrays` are the paths that may hold arrays, and `exact` those with longs or decimals.
    Grouping by a field in an array makes a row for each element. A measure in an array takes
    that same element if there is one, and otherwise every element. Elements that fail the
    `query`'s tests of their array are skipped; giving the job that query is left to the caller.
    """
    keys, measures = list(dict.fromkeys(keys)), list(dict.fromkeys(measures))
    paths = [item.path for item in keys] + [item.path for item in measures]
    writer = _Writer(paths, arrays, exact, query or {})
    return Job(
        map=writer.map(keys, measures),
        reduce=writer.reduce(measures),
        finalize=writer.finalize(measures),
    )


class _Writer:
    def __init__(
        self, paths: list[str], arrays: Collection[str], exact: Collection[str], query: Document
    ) -> None:
        self._arrays = set(arrays)
        self._exact = exact
        self._query = query
        self._paths = paths
        self._names: dict[str, str] = {}

    def map(self, keys: list[Key], measures: list[Measure]) -> str:
        outer = self._loops(key.path for key in keys)
        body = [f"const value = {_object(self._starts(measures, count='1'))};"]
        readings: dict[tuple[str, str], dict[str, None]] = {}
        for measure in measures:
            if measure.kind != "count":
                parts = readings.setdefault((measure.path, _reading(measure)), {})
                parts.update(dict.fromkeys(_RECIPES[measure.kind][0]))
        for (path, reading), parts in readings.items():
            inner = [array for array in self._loops([path]) if array not in outer]
            body.append(self._looped(inner, self._gather(path, reading, parts)))
        body.append(f"emit({self._key(keys)}, value);")
        return _function("", [self._looped(outer, body)])

    def reduce(self, measures: list[Measure]) -> str:
        merges = ["total.count += value.count;"] if Measure("count") in measures else []
        finishes = []
        for name, part in self._parts(measures).items():
            fields = {"to": f"total.{name}", "x": f"value.{name}"}
            merges += [part.merge.format(**fields)] if part.merge else []
            finishes += [part.finish.format(**fields)] if part.finish else []
        body = [
            f"const total = {_object(self._starts(measures, count='0'))};",
            *([_block("for (const value of values)", merges)] if merges else []),
            *finishes,
            "return total;",
        ]
        return _function("key, values", body)

    def finalize(self, measures: list[Measure]) -> str:
        if not any(measure.kind in ("mean", "distinct") for measure in measures):
            return ""
        results = {}
        for measure in measures:
            if measure.kind == "count":
                results["count"] = "total.count"
                continue
            parts, result = _RECIPES[measure.kind]
            fields = {part: f"total.{self._field(measure.path, part)}" for part in parts}
            # "Reduce into" gives reduce the finalized row, so that must keep its parts.
            results |= {self._field(measure.path, part): fields[part] for part in parts}
            if measure.kind == "mean" and measure.path in self._exact:
                result = _EXACT_MEAN
            results[self._field(measure.path, measure.kind)] = result.format(**fields)
        return _function("key, total", [f"return {_object(results)};"])

    def _gather(self, path: str, reading: str, parts: Iterable[str]) -> list[str]:
        name, source = self._name(path) + reading, self._access(path)
        x = name
        if reading == "Number" and path in self._exact:
            test = f"!isNaN(asNumber({name}))"
        elif reading == "Number":
            source, test = f"asNumber({source})", f"!isNaN({name})"
        elif reading == "Date":
            test = f"{name} instanceof Date"
        else:
            test = f"{name} !== undefined && {name} !== null"
            x = f"tojson(Number.isSafeInteger(asNumber({name})) ? asNumber({name}) : {name})"
            x = f"exactText({name})" if path in self._exact else x
        adds = [
            self._part(path, part).add.format(to=f"value.{self._field(path, part)}", x=x)
            for part in parts
        ]
        return [f"const {name} = {source};", _block(f"if ({test})", adds)]

    def _key(self, keys: list[Key]) -> str:
        fields = {}
        for key in keys:
            value = self._access(key.path)
            fields[self._name(key.path) + key.date_part.title()] = (
                f"{value} instanceof Date\n  ? {value}{DATE_PARTS[key.date_part]}\n  : null"
                if key.date_part
                else f"{value} ?? null"
            )
        return _object(fields) if len(fields) > 1 else next(iter(fields.values()), '"all"')

    def _parts(self, measures: list[Measure]) -> dict[str, _Part]:
        taken = [
            (m.path, part) for m in measures if m.kind != "count" for part in _RECIPES[m.kind][0]
        ]
        return {self._field(path, part): self._part(path, part) for path, part in taken}

    def _part(self, path: str, part: str) -> _Part:
        return (_EXACT_PARTS if path in self._exact else _PARTS)[part]

    def _starts(self, measures: list[Measure], count: str) -> dict[str, str]:
        starts = {name: part.start for name, part in self._parts(measures).items()}
        return {"count": count, **starts} if Measure("count") in measures else starts

    def _loops(self, paths: Iterable[str]) -> list[str]:
        """The arrays on the way to these paths, each before those inside it."""
        around = (a for p in paths for a in sorted(self._arrays) if f"{p}.".startswith(f"{a}."))
        return list(dict.fromkeys(around))

    def _looped(self, arrays: list[str], body: list[str]) -> str:
        for array in reversed(arrays):
            # concat lets a lone value stand for an array of one.
            elements = f"[].concat({self._access(array, whole=True)} ?? [])"
            head = f"for (const {self._name(array)}Item of {elements})"
            body = [_block(head, [*self._skipping(array), *body])]
        return "\n".join(body)

    def _skipping(self, array: str) -> list[str]:
        """The lines that pass over an element that the query does not ask for."""
        tests, entered = self._query, self._loops([array])
        for each in entered:
            tests = element_tests(tests, each)

        def reach(path: str, ask: Callable[[str], str], *, whole: bool = False) -> str:
            whole = whole and path != array
            code = ask(self._access(path, whole=whole))
            inside = [each for each in self._loops([path]) if each not in entered]
            for inner in reversed([each for each in inside if not (whole and each == path)]):
                elements = f"[].concat({self._access(inner, whole=True)})"
                code = f"{elements}.some(({self._name(inner)}Item) => {code})"
            return code

        if not tests:
            return []
        test = predicate(tests, reach, self._exact.__contains__)
        return ["// Only the elements that the query asks for.", f"if (!({test})) continue;"]

    def _access(self, path: str, *, whole: bool = False) -> str:
        loops = [array for array in self._loops([path]) if not (whole and array == path)]
        code = f"{self._name(loops[-1])}Item" if loops else "this"
        for name in path.split(".")[loops[-1].count(".") + 1 if loops else 0 :]:
            is_plain = re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", name)
            dot = "?." if code != "this" else "." if is_plain else ""
            code += dot + (name if is_plain else f"[{json.dumps(name, ensure_ascii=False)}]")
        return code

    def _field(self, path: str, part: str) -> str:
        return self._name(path) + part.title()

    def _name(self, path: str) -> str:
        """An identifier for a path: its last name, or all of them if that is not enough."""
        if path not in self._names:
            last = path.rpartition(".")[2]
            is_shared = any(p != path and p.rpartition(".")[2] == last for p in self._paths)
            letters = "".join(
                letter if letter != "_" and f"x{letter}".isidentifier() else " "
                for letter in (path if is_shared else last)
            )
            first, *rest = letters.split() or ["field"]
            name = first + "".join(word[0].upper() + word[1:] for word in rest)
            name = name if name.isidentifier() else f"field{name}"
            while name in ("as", *self._names.values()):  # asNumber is taken.
                name += "_"
            self._names[path] = name
        return self._names[path]


def _reading(measure: Measure) -> str:
    if measure.kind == "distinct":
        return "Value"
    return "Date" if measure.of_dates else "Number"


def _function(parameters: str, body: list[str]) -> str:
    return _block(f"function ({parameters})", [*functions_for("\n".join(body)), *body])


def _block(head: str, lines: list[str]) -> str:
    return head + " {\n" + indent("\n".join(lines), "  ") + "\n}"


def _object(fields: dict[str, str]) -> str:
    pairs = [f"{name}: {code}" for name, code in fields.items()]
    line = ", ".join(pairs)
    return f"{{{line}}}" if len(line) <= 48 else "{\n" + indent(",\n".join(pairs), "  ") + "\n}"
