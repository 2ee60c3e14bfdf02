"""Declared options as a form's controls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from mapfold.core.transfer.declaration import OneOf, Option, Several, Switch, declared
from mapfold.gui.widgets.fields import Choice, captioned
from mapfold.gui.widgets.layout import GAP, column


class _Tick(QCheckBox):
    changed = Signal()

    def __init__(self, caption: str) -> None:
        super().__init__(caption)
        self.toggled.connect(self.changed)

    @property
    def chosen(self) -> bool:
        return self.isChecked()

    def choose(self, value: Any) -> None:
        self.setChecked(value)


class _Line(QLineEdit):
    changed = Signal()

    def __init__(self, option: Option) -> None:
        super().__init__()
        self._several = option if isinstance(option, Several) else None
        self.textChanged.connect(self.changed)

    @property
    def chosen(self) -> object:
        return self._several.items(self.text()) if self._several else self.text()

    def choose(self, value: Any) -> None:
        self.setText(", ".join(value) if self._several else value)


Control = Choice | _Tick | _Line


class OptionForm(QWidget):
    """A control for each option in `names`, set as in `options`. Those in `own` are ready-made."""

    changed = Signal()

    def __init__(
        self, options: Any, names: Iterable[str], own: Mapping[str, Control] | None = None
    ) -> None:
        super().__init__()
        self.controls: dict[str, Control] = {}
        self._boxes: dict[str, QWidget] = {}
        for name in names:
            option = declared(options)[name]
            control = self.controls[name] = (own or {}).get(name) or _control(option)
            control.choose(getattr(options, name))
            control.changed.connect(self.changed)
            is_captioned = isinstance(option, Switch)
            self._boxes[name] = control if is_captioned else captioned(option.caption, control)
        self.setLayout(column(*self._boxes.values(), gap=GAP))

    @property
    def chosen(self) -> dict[str, Any]:
        return {name: control.chosen for name, control in self.controls.items()}

    def show_option(self, name: str, is_shown: bool) -> None:
        self._boxes[name].setVisible(is_shown)


def _control(option: Option) -> Control:
    if isinstance(option, OneOf):
        return Choice(option.choices)
    return _Tick(option.caption) if isinstance(option, Switch) else _Line(option)
