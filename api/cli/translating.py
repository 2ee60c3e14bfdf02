"""`mapfold translate`: the pipeline on stdout, and all else on stderr."""

from __future__ import annotations

from argparse import Namespace

from mapfold.cli.status import ANSWERED_NO, Status
from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.mapreduce.script.reading import load_script
from mapfold.core.translate.translation import Untranslatable, translate_job
from mapfold.core.watch import Watch
from mapfold.core.wording import counted


def translate(database: Database, arguments: Namespace, status: Status, watch: Watch) -> int:
    """Return the exit status."""
    script = load_script(arguments.job, watch)
    try:
        translation = translate_job(database, script.job, watch)
    except Untranslatable as refusal:
        status.say(f"mapfold: {script.locate(refusal)}")
        return ANSWERED_NO
    except Error as error:
        raise script.locate(error) from None
    status.stop_progress()
    print(translation.text(arguments.format).rstrip("\n"))
    rows = counted(translation.rows_compared, "row")
    status.say(f"on {translation.collection}, this gives the job's {rows}", translation.notes)
    return 0
