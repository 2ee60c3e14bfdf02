from contextlib import ExitStack, closing

import pytest

from mapfold.core.shell.session import Shell
from mapfold.core.watch import Watch


@pytest.fixture
def shell_on():
    """Gives a function that runs a text in one shell on a database, and returns what it printed."""

    def start(database):
        shell = shells.enter_context(closing(Shell(database)))

        def lines_of(text, script=False):
            lines = []
            (shell.run_script if script else shell.run)(text, Watch(log=lines.append))
            return lines

        lines_of.shell = shell
        return lines_of

    with ExitStack() as shells:
        yield start
