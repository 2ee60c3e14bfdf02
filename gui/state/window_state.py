"""Builds the parts of a window's state, and ends them."""

from PySide6.QtCore import QObject

from mapfold.core.workspace import Workspace
from mapfold.gui.actions import Actions
from mapfold.gui.state.changes import ChangeRunner
from mapfold.gui.state.contents import Contents
from mapfold.gui.state.notifications import Notifications
from mapfold.gui.state.servers import Servers
from mapfold.gui.state.tasks import Tasks


class WindowState:
    """All the parts, for tabs and dialogs. A widget that needs only one or two takes those."""

    def __init__(self, workspace: Workspace, actions: Actions, window: QObject) -> None:
        self.workspace = workspace
        self.actions = actions
        self.tasks = tasks = Tasks(window)
        self.background = Tasks(window)  # Work that nobody asked for, or waits for.
        self.notifications = notifications = Notifications(window)
        self.servers = servers = Servers(workspace.database, tasks, window)
        self.contents = Contents(workspace, servers, tasks, notifications)
        self.changes = ChangeRunner(
            workspace.database, self.contents, servers, tasks, notifications
        )

    def close(self) -> None:
        """End all tasks. A server that does not answer is left behind."""
        for tasks in (self.background, self.tasks):
            tasks.abandon()
        for server in self.servers.sessions.values():
            server.database.close()
        for tasks in (self.background, self.tasks):
            tasks.close()
        for server in self.servers.sessions.values():
            server.database.finish()
