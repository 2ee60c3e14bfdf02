"""Shortcuts on macOS, where Qt's Ctrl is Command, Alt is Option and Meta is Control."""

from __future__ import annotations

import sys

from PySide6.QtGui import QKeySequence

IS_MAC = sys.platform == "darwin"

_INSTEAD = {
    # A MacBook lacks these.
    "Ins": "Ctrl+Alt+N",
    "Ctrl+PgUp": "Ctrl+{",
    "Ctrl+PgDown": "Ctrl+}",
    "Alt+PgUp": "Ctrl+Alt+Up",
    "Alt+PgDown": "Ctrl+Alt+Down",
    # The system takes these: to hide, search, change windows, start VoiceOver and show the desktop.
    "Ctrl+Space": "Meta+Space",
    "Ctrl+H": "Ctrl+Alt+F",
    "Ctrl+`": "Meta+`",
    "Ctrl+F5": "Ctrl+Alt+Return",
    "F11": "Ctrl+Alt+I",
    "Shift+F11": "Ctrl+Alt+U",
    # Option moves by words, and types characters.
    "Alt+Left": "Ctrl+Alt+Left",
    **{f"Alt+{letter}": f"Ctrl+Alt+{letter}" for letter in "ARWZ"},
    # Command+G finds the next match in every application.
    "Ctrl+G": "Ctrl+L",
    "Ctrl+Shift+G": "Ctrl+Alt+P",
}
# These still work with Fn, but are needed often enough to have a key without it.
_BEFORE = {
    "Del": "Ctrl+Backspace",
    "F3": "Ctrl+G",
    "Shift+F3": "Ctrl+Shift+G",
    "F5": "Ctrl+Return",
    "Shift+F5": "Ctrl+.",
    "F6": "Ctrl+Alt+V",
    "F7": "Ctrl+Alt+K",
    "F8": "Ctrl+Alt+T",
    "Shift+F8": "Ctrl+Alt+Y",
    "F9": "Ctrl+\\",
    "Shift+F9": "Ctrl+Y",
    "F10": "Ctrl+Alt+O",
    "Ctrl+F10": "Ctrl+Alt+B",
    "F12": "Ctrl+Alt+J",
}


def system_keys(*keys: str) -> tuple[str, ...]:
    """This system's shortcuts for those of Linux and Windows. Menus show the first."""
    if not IS_MAC:
        return keys
    before = (_BEFORE[key] for key in keys if key in _BEFORE)
    return tuple(dict.fromkeys([*before, *(_INSTEAD.get(key, key) for key in keys)]))


def key_text(keys: str) -> str:
    """A shortcut of Linux and Windows, as a hint on this system should name it."""
    return QKeySequence(system_keys(keys)[0]).toString(QKeySequence.SequenceFormat.NativeText)
