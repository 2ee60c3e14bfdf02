"""Writing a file whole or not at all."""

from pathlib import Path

from PySide6.QtCore import QIODevice, QSaveFile

from mapfold.core.errors import Error, ErrorCode


def write_file(path: Path, content: bytes, failure: str = "") -> None:
    """`failure` starts the error's message, before the system's reason."""
    file = QSaveFile(str(path))
    if not (file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(content) and file.commit()):
        message = f"{failure or f'cannot write {path}'}: {file.errorString()}"
        raise Error(ErrorCode.FileStreamFailed, message)
