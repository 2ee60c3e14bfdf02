"""The jobs and runs of format 1, which kept a job as the texts of separate editors."""

from __future__ import annotations

import uuid
from typing import Any

from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.script.writing import document_code, write_script
from mapfold.core.javascript.source import code_digest
from mapfold.core.namespace import DEFAULT_DATABASE

_Fields = dict[str, Any]


def script_text(job: _Fields) -> str:
    """The script that gives the job's rows. A half-typed job becomes a half-typed script."""
    functions = {stage: job[stage] for stage in STAGES if stage != "finalize" or job[stage].strip()}
    parts = ("query", "sort", "scope")
    options = {part: document_code(job[part]) for part in parts if job[part].strip()}
    elsewhere = {"db": job["out_database"]} if job["out_database"] else {}
    mode = job["out_mode"]
    out = {"inline": 1} if mode == "inline" else {mode: job["out_collection"], **elsewhere}
    values = {
        "limit": job["limit"],
        "out": mode != "temporary" and out,
        "runOn": job["run_on"] == "client" and "client",
    }
    options |= {name: shell_text(value) for name, value in values.items() if value}
    rest = document_code(job["options"])[1:].removesuffix("}").strip()
    return write_script(job["collection"], functions, options, job["database"], rest)


def job_id(name: str) -> str:
    """The author of a saved job's runs, which format 1 knew only by the job's name."""
    return uuid.uuid5(uuid.NAMESPACE_OID, ascii(name)).hex


def saved_job(name: str, job: _Fields) -> _Fields:
    return {"text": script_text(job), "connection": job["connection"], "id": job_id(name)}


def run_entry(run: _Fields, is_saved: bool) -> _Fields:
    job = run["job"]
    kept = {name: run[name] for name in ("name", "started", "milliseconds", "counts", "error")}
    author = job_id(run["name"]) if is_saved else run["author"]
    script = {"text": script_text(job), "parameters": {}, "connection": job["connection"]}
    return {**kept, **script, "author": author}


def step_output(run: _Fields, author: str) -> _Fields:
    job = run["job"]
    source = f"{job['database'] or DEFAULT_DATABASE}.{job['collection']}"
    code = code_digest(*(job[stage] for stage in STAGES))
    return {
        **run["output"],
        "source": source,
        "query": job["query"],
        "code": code,
        "author": author,
    }
