"""A password that is on no command line, where other users and the shell's history would see it."""

from __future__ import annotations

import getpass
import os
import sys

from mapfold.core.errors import Error, ErrorCode

_VARIABLE = "MAPFOLD_PASSWORD"


def password_for(user: str) -> str:
    if _VARIABLE in os.environ:
        return os.environ.pop(_VARIABLE)  # So that JavaScript's processes do not inherit it.
    if not sys.stdin.isatty():
        message = f"{user} needs a password: set {_VARIABLE}, or run this in a terminal"
        raise Error(ErrorCode.BadValue, message)
    try:
        return getpass.getpass(f"Password for {user}: ")
    except EOFError:
        raise Error(ErrorCode.BadValue, "no password was given") from None
