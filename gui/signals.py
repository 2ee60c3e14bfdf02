"""Qt signals whose arguments mypy checks: `failed = TypedSignal[Error]()`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVarTuple

from PySide6.QtCore import Signal, SignalInstance

if TYPE_CHECKING:
    Arguments = TypeVarTuple("Arguments")

    class BoundSignal(Generic[*Arguments]):
        def emit(self, *arguments: *Arguments) -> None: ...
        def connect(
            self,
            slot: Callable[[*Arguments], object]
            | Callable[[], object]
            | BoundSignal[*Arguments]
            | SignalInstance,
        ) -> object: ...

    class TypedSignal(Generic[*Arguments]):
        def __get__(self, instance: object, owner: object) -> BoundSignal[*Arguments]: ...
else:

    class TypedSignal:
        def __class_getitem__(cls, types):
            # As objects, arguments pass as they are. Qt would copy a dict, and overflow an int.
            return partial(Signal, *[object] * (len(types) if isinstance(types, tuple) else 1))
