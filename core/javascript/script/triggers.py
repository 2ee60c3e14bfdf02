"""Which parts of a script may lead to a step, as far as its text tells."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tree_sitter import Node

from mapfold.core.javascript.nodes import arguments_of, method_of, user_of
from mapfold.core.javascript.script.assignments import assignment_at
from mapfold.core.javascript.script.outline import Outline, written_value
from mapfold.core.javascript.syntax import (
    CALLABLES,
    FUNCTIONS,
    NAMES,
    ancestors,
    child,
    descendants,
    parts,
    text_of,
)

_ITERATING = {"forEach", "map", "flatMap", "filter", "some", "every", "reduce"}
_DEFERRING = {"then", "catch", "finally", "setTimeout", "Promise"}


class Triggers:
    """The triggers of a script: map/reduce calls, and calls of functions and files that have some.

    It `is_certain` unless a function with a trigger is kept in an object or handed on, or a file's
    name is computed. Then there may be triggers that it does not know.
    """

    def __init__(self, outline: Outline, loaded: Callable[[str], Outline]) -> None:
        self.is_certain = True
        self._outline = outline
        self._loaded = loaded
        self._files: set[str] = set()
        self._uses: dict[str, list[tuple[str, Node]]] = {}
        self._async_names: set[str] = set()
        self._found: dict[Node, str] = {}
        for file, node in list(self._calls_in("", outline)):
            self._follow(file, node)
        own = (node for node, file in self._found.items() if not file)
        self._triggers = sorted(own, key=lambda node: node.end_byte)

    def within(self, code: Node) -> list[Node]:
        """Those that a run of `code` itself may come to, in order. A name stands for its call."""
        owner = None if code == self._outline.root else code
        return [node for node in self._triggers if _owner(node) == owner]

    def is_used_once(self, name: Node) -> bool:
        return len(self._uses[text_of(name)]) == 1

    def is_deferred(self, code: Node) -> bool:
        """Whether a function, or its name, stands where it may run after later statements."""
        if code.type not in (*CALLABLES, *NAMES) or not is_run(code):
            return False
        is_async = text_of(code) in self._async_names or _is_async(code)
        is_awaited = user_of(user_of(code)).type == "await_expression"
        return _taker(code) in _DEFERRING or (is_async and not is_awaited)

    def _calls_in(self, file: str, outline: Outline) -> Iterator[tuple[str, Node]]:
        """The map/reduce calls of a file and of those that it loads. It notes each name's uses."""
        yield from ((file, call.node) for call in outline.calls)
        for node in descendants(outline.root):
            if node.type in NAMES and not _is_assigned(node):
                self._uses.setdefault(text_of(node), []).append((file, node))
            elif node.type == "call_expression" and text_of(child(node, "function")) == "load":
                names = [written_value(each).value for each in arguments_of(node)]
                if not names or type(name := names[0]) is not str:
                    self.is_certain = False
                    continue
                self._uses.setdefault(f"load {name}", []).append((file, node))
                if name not in self._files:
                    self._files.add(name)
                    yield from self._calls_in(name, self._loaded(name))

    def _follow(self, file: str, node: Node) -> None:
        pending = [(file, node)]
        for file, node in pending:
            if node in self._found:
                continue
            self._found[node] = file
            owner = _owner(node)
            name = _name(owner) if owner else f"load {file}"
            if name is None or (node.type in NAMES and not is_run(node)):
                self.is_certain = False
            if owner and name and _is_async(owner):
                self._async_names.add(name)
            pending += self._uses.get(name or "", [])


def is_called(function: Node) -> bool:
    """Whether a function, or its name, is called where it stands."""
    user = user_of(function)
    if user.type == "member_expression" and text_of(child(user, "property")) in ("call", "apply"):
        user = user_of(user)
    return user.type == "call_expression"


def is_run(function: Node) -> bool:
    """Whether it is called, or handed to something that is known to call it and not to keep it."""
    return is_called(function) or _taker(function) in _ITERATING | _DEFERRING


def is_iterated(function: Node) -> bool:
    return _taker(function) in _ITERATING


def _taker(argument: Node) -> str | None:
    """The name of the method or function that is given this, if it is an argument."""
    if (arguments := user_of(argument)).type != "arguments":
        return None
    call = user_of(arguments)
    return method_of(call) or text_of(parts(call)[0])


def _is_async(function: Node) -> bool:
    return function.type in CALLABLES and function.children[0].type == "async"


def _owner(node: Node) -> Node | None:
    """The function that has to be called, from somewhere else, for `node` to run."""
    around = (each for each in ancestors(node) if each.type in (*CALLABLES, "class_body"))
    return next((each for each in around if not is_run(each)), None)


def _name(function: Node) -> str | None:
    """The plain variable that holds a function, if one does."""
    assignment = assignment_at(function) or assignment_at(user_of(function))
    is_plain = assignment and function.type in FUNCTIONS and not set(assignment.name) & set(".[{")
    return assignment.name if assignment and is_plain else None


def _is_assigned(name: Node) -> bool:
    parent = name.parent
    if not parent or parent.type == "formal_parameters":
        return True
    field = "left" if parent.type == "assignment_expression" else "name"
    return parent.child_by_field_name(field) == name
