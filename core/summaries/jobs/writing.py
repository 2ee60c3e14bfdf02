"""A job's code, written from fields to group by and measures to take."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable
from textwrap import indent

from mapfold.core.insight.builders.elements import element_tests
from mapfold.core.javascript.notation import shell_text
from mapfold.core.mapreduce.job import Job
from mapfold.core.summaries.choices import Key, Measure
from mapfold.core.summaries.formulas import Formula, with_last_names
from mapfold.core.summaries.inputs import readings_of
from mapfold.core.summaries.jobs.arithmetic import functions_for
from mapfold.core.summaries.jobs.parts import EXACT_MEAN, EXACT_PARTS, PARTS, RECIPES, Part
from mapfold.core.summaries.jobs.predicates import predicate
from mapfold.core.summaries.keys import DATE_PARTS, labels_of
from mapfold.core.summaries.querying import enclosing
from mapfold.core.values.types import Document
from mapfold.core.wording import unused_name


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
    paths = [item.path for item in keys] + [_subject(item) for item in measures]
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
        outer = self._loops(each.anchor for each in readings_of(keys))
        body = [f"const value = {_object(self._starts(measures, count='1'))};"]
        alike: dict[tuple[str, str], list[Measure]] = {}
        for measure in filter(_subject, measures):
            alike.setdefault((_subject(measure), _reading(measure)), []).append(measure)
        for together in alike.values():
            loops = self._loops(each.anchor for each in readings_of(together))
            body.append(self._looped([a for a in loops if a not in outer], self._gather(together)))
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
        if not any(measure.kind in ("mean", "median", "distinct") for measure in measures):
            return ""
        results = {}
        for measure in measures:
            if not (path := _subject(measure)):
                results["count"] = "total.count"
                continue
            parts, result = RECIPES[measure.kind]
            fields = {part: f"total.{self._field(path, part)}" for part in parts}
            # "Reduce into" gives reduce the finalized row, so that must keep its parts.
            results |= {self._field(path, part): fields[part] for part in parts}
            if measure.kind == "mean" and path in self._exact:
                result = EXACT_MEAN
            if measure.kind != "count":
                results[self._field(path, measure.kind)] = result.format(**fields)
        return _function("key, total", [f"return {_object(results)};"])

    def _gather(self, measures: list[Measure]) -> list[str]:
        """The lines that add one value to measures that all read it in the same way."""
        path, reading = _subject(measures[0]), _reading(measures[0])
        parts = dict.fromkeys(part for each in measures for part in RECIPES[each.kind][0])
        name, source = self._name(path) + reading, self._access(path)
        x = name
        if measures[0].formula:
            source, test = Formula(path, self._operand).code, f"!isNaN({name})"
        elif reading == "Number" and path in self._exact:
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

    def _operand(self, path: str, kind: str) -> str:
        code = self._access(path, whole=kind == "array")
        return f"asNumber({code})" if kind == "number" else code

    def _key(self, keys: list[Key]) -> str:
        fields: dict[str, str] = {}
        for key in keys:
            name = self._name(key.path) + key.part.title().replace("_", "")
            value = self._access(key.path, whole=key.part == "size")
            fields[unused_name(name, fields, "")] = _label(key, value)
        return _object(fields) if len(fields) > 1 else next(iter(fields.values()), '"all"')

    def _parts(self, measures: list[Measure]) -> dict[str, Part]:
        taken = [(_subject(m), p) for m in filter(_subject, measures) for p in RECIPES[m.kind][0]]
        return {self._field(path, part): self._part(path, part) for path, part in taken}

    def _part(self, path: str, part: str) -> Part:
        return (EXACT_PARTS if path in self._exact else PARTS)[part]

    def _starts(self, measures: list[Measure], count: str) -> dict[str, str]:
        starts = {name: part.start for name, part in self._parts(measures).items()}
        return {"count": count, **starts} if Measure("count") in measures else starts

    def _loops(self, paths: Iterable[str]) -> list[str]:
        """The arrays on the way to these paths, each before those inside it."""
        return list(dict.fromkeys(a for path in paths for a in enclosing(self._arrays, path)))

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
            last = with_last_names(path) if " " in path else path.rpartition(".")[2]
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


def _label(key: Key, value: str) -> str:
    if key.part in DATE_PARTS:
        return f"{value} instanceof Date\n  ? {DATE_PARTS[key.part].code.format(x=value)}\n  : null"
    if key.part != "ranges":
        return f"[].concat({value} ?? []).length" if key.part == "size" else f"{value} ?? null"
    number = f"asNumber({value})"
    if labels := labels_of(key):
        label = (
            f"{shell_text(labels)}[\n    {list(key.bounds)}.filter((n) => n <= {number}).length]"
        )
    else:
        width = int(key.bounds[0])
        low = f"Math.floor({number} / {width}) * {width}"
        between = '(low, high) => (low === high ? String(low) : low + " to under " + high)'
        label = f"({between})(\n    {low},\n    {low} + {width})"
    return f"isNaN({number})\n  ? null\n  : {label}"


def _subject(measure: Measure) -> str:
    return measure.formula or measure.path


def _reading(measure: Measure) -> str:
    if measure.kind in ("count", "distinct"):
        return "Value"
    return "Date" if measure.type == "date" else "Number"


def _function(parameters: str, body: list[str]) -> str:
    return _block(f"function ({parameters})", [*functions_for("\n".join(body)), *body])


def _block(head: str, lines: list[str]) -> str:
    return head + " {\n" + indent("\n".join(lines), "  ") + "\n}"


def _object(fields: dict[str, str]) -> str:
    pairs = [f"{name}: {code}" for name, code in fields.items()]
    line = ", ".join(pairs)
    return f"{{{line}}}" if len(line) <= 48 else "{\n" + indent(",\n".join(pairs), "  ") + "\n}"
