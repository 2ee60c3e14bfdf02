"""A fault and the trials, in words. resources/js/trial/check supplies the facts."""

from __future__ import annotations

from typing import Any

from mapfold.core.insight.check.report import Finding, Kind, Way
from mapfold.core.values.stored import decode
from mapfold.core.wording import counted

Facts = dict[str, Any]

_SUMMARIES: dict[Kind, str] = {
    "state": "The result depends on what earlier calls left behind",
    "shape": "reduce cannot take its own result back",
    "re-reduce": "The result changes when reduce is given its own partial results",
    "order": "The result depends on the order of the values",
    "single-value": "The result depends on whether reduce is called for a lone value",
}
_ADVICE: dict[Kind, str] = {
    "state": "Declare each variable with var inside the function, and only read from scope. "
    "Carry totals in the values that map emits and reduce returns.",
    "shape": "Make map emit values of the same form that reduce returns, and build any other "
    "form in finalize.",
    "re-reduce": "Treat each value as a possible partial result: add up the counts that values "
    "carry instead of counting values, and leave dividing and other last steps to finalize.",
    "order": "Choose among values by a field that they carry, with a tie-break, instead of by "
    "position. Sort lists in finalize.",
    "single-value": "Do the filtering in map and the last steps in finalize, so that reduce "
    "leaves a lone value as it is.",
}
_ROUNDING_ADVICE = (
    "The cause is floating-point rounding, which differs with the way in which numbers are added. "
    "Add whole numbers, such as cents, or round the total to the precision of the data."
)
_MADE = ". No key has enough values to show it yet, so these are taken from those that map emits"
_OUTPUT_SUMMARY = "The result changes when a later run is reduced into the stored rows"
_OUTPUT_ADVICE = (
    "out: {reduce} gives reduce the rows that finalize made. Have finalize keep the fields that "
    "reduce needs, such as a sum and a count, and only add its own beside them."
)


def finding_from(fault: Facts, has_finalize: bool) -> Finding:
    kind: Kind = fault["kind"]
    names = ", ".join(fault.get("changed", ())[:5])
    detail = f": {fault['shape']}" if fault.get("shape") else f" in {names}" if names else ""
    subject = "reduce and finalize give" if has_finalize else "reduce gives"
    example = _counterexample(fault, subject)
    if place := fault.get("place"):
        path, usual, other = place
        example += f"; {f'at {path} ' if path else ''}one has {usual} and the other {other}"
    if fault.get("isMade"):
        detail += _MADE
    failure: Facts = next(
        (each for each in (fault["other"], fault["usual"]) if "reason" in each), {}
    )
    summary, advice = _SUMMARIES[kind], _ROUNDING_ADVICE if fault.get("rounds") else _ADVICE[kind]
    if "runs" in fault:
        summary, advice = _OUTPUT_SUMMARY, _OUTPUT_ADVICE
    return Finding(
        kind=kind,
        summary=f"{summary}{detail}.",
        counterexample=example,
        cure=advice,
        key=decode(fault["keyText"]),
        stage=failure.get("stage"),
        line=failure.get("line"),
        ways=_ways(fault),
        culprit="finalize" if "runs" in fault else "reduce",
    )


def _ways(fault: Facts) -> tuple[Way, Way]:
    results = [_outcome(fault["usual"]), _outcome(fault["other"])]
    if place := fault.get("place"):
        results = [f"{place[0]}: {part}" if place[0] else part for part in place[1:]]
    plain, plan = (f"reduce({fault.get(name)})" for name in ("plain", "plan"))
    if fault["kind"] == "state":
        work = fault.get("documents", plan)
        plain, plan = f"{work} in one scope", f"{work} in fresh scopes"
    elif fault["kind"] == "single-value":
        plan = f"{fault['plan']} without reduce"
    elif runs := fault.get("runs"):
        plain, plan = f"a run on {fault['plain']}", f"a run on {runs[0]}, then on {runs[1]}"
    return Way(plain, results[0]), Way(plan, results[1])


def _counterexample(fault: Facts, subject: str) -> str:
    usual, other = _outcome(fault["usual"]), _outcome(fault["other"])
    fresh = f"but {other} when every call gets a fresh scope"
    if "documents" in fault:
        return f"from {fault['documents']}, the key {fault['key']} gets {usual}, {fresh}"
    if fault["kind"] == "state":
        return f"{subject} {usual} for {fault['plan']}, {fresh}"
    start = f"{subject} {usual} for {fault['plain']}"
    if fault["kind"] == "single-value":
        return f"{start}, but the result is {other} when reduce is skipped"
    if runs := fault.get("runs"):
        return f"{start}, but {other} for a run on {runs[0]} and then one on {runs[1]}"
    return f"{start}, but {other} for {fault['plan']}"


def _outcome(outcome: Facts) -> str:
    if "reason" not in outcome:
        return str(outcome.get("value", "no row"))
    line = f", line {outcome['line']}" if "line" in outcome else ""
    return f"an error ({outcome['stage']}{line}: {outcome['reason']})"


def input_in_words(documents: int, total: int | None, values: int) -> str:
    if documents == total:
        part = f"all {total:,} documents" if total > 1 else counted(total, "document")
    else:
        whole = "the input's" if total is None else f"the {total:,}"
        part = f"only {documents:,} of {whole} documents"
    return f"Mapped {part}, which emitted {counted(values, 'value')}"


def trials_in_words(tried: Facts) -> str:
    """What was tried, as the rest of the sentence that `input_in_words` begins."""
    trials = {
        f"a fresh scope for every call on {counted(tried['fresh'], 'document')}": tried["fresh"],
        counted(tried["groupings"], "grouping"): tried["groupings"],
        counted(tried["orders"], "other order"): tried["orders"],
        f"skipping reduce for {counted(tried['lone'], 'lone value')}": tried["lone"],
        f"{counted(tried['runs'], 'split')} into two runs": tried["runs"],
    }
    *firsts, last = [words for words, count in trials.items() if count] or [""]
    listed = f"{', '.join(firsts)} and {last}" if firsts else last
    is_done = tried["keys"] and not tried["fault"] and not tried["wasCut"]
    no_orders, no_lone = (is_done and not tried[name] for name in ("orders", "lone"))
    failed = counted(tried["failedKeys"], "key")
    sentences = {
        f" under {counted(tried['keys'], 'key')}.": True,
        f" Tried {listed}.": listed,
        " Map emitted nothing, so reduce was not tried.": not tried["keys"],
        f" Made {counted(tried['made'], 'larger group')} from the job's own values.": tried["made"],
        " No key has several values, so their order was not tried.": no_orders,
        " No key has a lone value, so skipping reduce was not tried.": no_lone,
        " Results that depend on random numbers were not compared.": tried["random"],
        f" Left out {failed} whose sampled values make the job fail.": tried["failedKeys"],
    }
    return "".join(sentence for sentence, applies in sentences.items() if applies)
