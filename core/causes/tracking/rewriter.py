"""What the rules of origin tracking share: sites, temporary variables and the walk of the tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.syntax import code_end, code_of, parts

HOOKS = "$_hooks"  # Each function's own name for `$mapfold.tracker`.
NO_ORIGIN = "0"


class Tracked(NamedTuple):
    """The code of an expression, and the code that gives its origin once it has been evaluated."""

    value: str
    origin: str = NO_ORIGIN


class TrackedSite(NamedTuple):
    """Code that can start an origin, within the function whose text is `source`."""

    source: str
    node: Node
    operands: tuple[Node, ...] = ()


Rule = Callable[["Rewriter", Node], Tracked]


class Rewriter:
    """Rewrites one function by a table of rules. Other nodes only have their parts rewritten."""

    def __init__(self, source: str, rules: Mapping[str, Rule], sites: list[TrackedSite]) -> None:
        self.shadows: set[str] = set()
        self._source, self._rules, self._sites = source, rules, sites
        self._temporaries: list[str] = []

    def tracked(self, node: Node) -> Tracked:
        rule = self._rules.get(node.type)
        return rule(self, node) if rule else Tracked(self.with_parts(node))

    def code(self, node: Node) -> str:
        return self.tracked(node).value

    def with_parts(self, node: Node, given: Mapping[Node, str] | None = None) -> str:
        """The node's code with each part rewritten, or replaced by the code `given` for it."""
        if not node.named_child_count:
            return code_of(node)
        given = given or {}
        codes = ((part, given[part] if part in given else self.code(part)) for part in parts(node))
        return rewritten_node(node, [Edit(p.start_byte, code_end(p), code) for p, code in codes])

    def site(self, node: Node, operands: Sequence[Node] = ()) -> int:
        self._sites.append(TrackedSite(self._source, node, tuple(operands)))
        return len(self._sites) - 1

    def shadow(self, name: str) -> str:
        """The shadow variable that holds a variable's origin. It is declared in the same scope."""
        self.shadows.add(f"{name}$_")
        return f"{name}$_"

    def temporary(self) -> str:
        self._temporaries.append(f"$_{len(self._temporaries)}")
        return self._temporaries[-1]

    @contextmanager
    def function_scope(self) -> Iterator[list[str]]:
        """Gives the temporaries that the function must declare."""
        outer, self._temporaries = self._temporaries, []
        yield self._temporaries
        self._temporaries = outer

    def ended(self, steps: Sequence[str], value: str, origin: str) -> Tracked:
        """The expression that takes these steps, saves `origin`, and gives `value`."""
        saved = self.temporary()
        return Tracked(f"({', '.join([*steps, f'{saved} = {origin}', value])})", saved)

    def opaque(self, node: Node, code: str) -> Tracked:
        """An expression at which an origin starts, since its workings cannot be followed."""
        value = self.temporary()
        return self.ended([f"{value} = ({code})"], value, hook("at", self.site(node), value, 0))


def hook(name: str, *arguments: object) -> str:
    return f"{HOOKS}.{name}({', '.join(map(str, arguments))})"


def verbatim(rewriter: Rewriter, node: Node) -> Tracked:
    return Tracked(code_of(node))
