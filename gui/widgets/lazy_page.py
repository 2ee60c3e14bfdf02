"""A page of a tab widget whose content is made when it is first needed.

Each time a widget gets a new parent, Qt applies the style sheet again to all that is inside it.
So large parts are given their parent when they are made, or are not made until they show.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from mapfold.gui.widgets.layout import column

Content = TypeVar("Content", bound=QWidget)


class LazyPage(QWidget, Generic[Content]):
    def __init__(self, pages: QTabWidget, title: str, make: Callable[[QWidget], Content]) -> None:
        """`make` is given the parent, when `content` is first used or shown."""
        super().__init__()
        self.is_made = False
        self._make = make
        self._layout = column()
        self.setLayout(self._layout)
        pages.addTab(self, title)

    @cached_property
    def content(self) -> Content:
        content = self._make(self)
        self._layout.addWidget(content)
        self.setFocusProxy(content)
        self.is_made = True
        return content

    def showEvent(self, event: QShowEvent) -> None:
        self.content.show()
        self._layout.activate()  # Qt lays out nothing that is added while a widget is being shown.
