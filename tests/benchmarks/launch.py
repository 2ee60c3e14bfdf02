"""`mapfold WORKSPACE`, watched for its first paint."""

import sys

from mapfold.cli import main

watches = []


def join_in(event, arguments):
    """Waits until mapfold has imported Qt, since the order of imports is part of the time."""
    if event == "import" and arguments[0] == "mapfold.gui.window":
        from tests.benchmarks.first_paint import FirstPaint

        watches.append(FirstPaint())


if __name__ == "__main__":
    sys.addaudithook(join_in)
    sys.exit(main())
