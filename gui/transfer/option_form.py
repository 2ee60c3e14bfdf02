"""Declared options as a form's controls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from mapfold.core.transfer.declaration import (
    OneOf,
    Option,
    Several,
    Switch,
    Text,
    WholeNumber,
    declared,
)
from mapfold.gui.widgets.fields import AUTOMATIC, Choice, Count, captioned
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


Control = Choice | Count | _Tick | _Line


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
            value = getattr(options, name)
            control = (own or {}).get(name) or control_for(option, is_automatic=value is None)
            self.controls[name] = control
            control.choose(value)
            control.changed.connect(self.changed)
            is_captioned = isinstance(option, Switch)
            self._boxes[name] = control if is_captioned else captioned(option.caption, control)
        self.setLayout(column(*self._boxes.values(), gap=GAP))

    @property
    def chosen(self) -> dict[str, Any]:
        return {name: control.chosen for name, control in self.controls.items()}

    def show_option(self, name: str, is_shown: bool) -> None:
        self._boxes[name].setVisible(is_shown)


def control_for(option: Option, *, is_automatic: bool = False) -> Control:
    """If it `is_automatic`, the option may be None, which a list offers first."""
    automatic = {None: AUTOMATIC} if is_automatic else {}
    match option:
        case OneOf(choices=values) | Text(usual=dict() as values):
            return Choice({**automatic, **values})
        case WholeNumber():
            return Count(option.zero)
        case Switch():
            return _Tick(option.caption)
    return _Line(option)
