"""`mapfold translate`: the pipeline on stdout, and all else on stderr."""

from __future__ import annotations

from argparse import Namespace

from mapfold.cli.jobs import chosen_job, steps_of
from mapfold.cli.status import ANSWERED_NO, Status
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.evaluation import lacks_input
from mapfold.core.translate.translation import Untranslatable, translate_job
from mapfold.core.watch import Watch
from mapfold.core.wording import counted


def translate(database: Database, arguments: Namespace, status: Status, watch: Watch) -> int:
    """Return the exit status."""
    steps = steps_of(database, chosen_job(database, arguments, status).script, watch)
    number = len(steps) if arguments.step is None else arguments.step
    if not 1 <= number <= len(steps):
        raise Error(ErrorCode.BadValue, f"the script has {counted(len(steps), 'step')}")
    step = steps[number - 1]
    if lacks_input(database, step, steps, watch):
        reason = "an earlier step has yet to write its input, so run the script first"
        raise Error(ErrorCode.NamespaceNotFound, f"{step.label} cannot be translated: {reason}")
    if len(steps) > 1:
        status.say(f"translating step {number} of {len(steps)}, at line {step.line}")
    try:
        translation = translate_job(
            database, step.job, watch, allow_gaps=arguments.allow_gaps, step=step
        )
    except Untranslatable as refusal:
        status.say(f"mapfold: {step.locate(refusal)}")
        return ANSWERED_NO
    except Error as error:
        raise step.locate(error) from None
    status.stop_progress()
    print(translation.text(arguments.format).rstrip("\n"))
    rows = counted(translation.rows_compared, "row")
    status.say(f"on {translation.collection}, this gives the job's {rows}", translation.notes)
    return 0
