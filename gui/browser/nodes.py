"""The sidebar's lines as plain data, and what a filter leaves of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from mapfold.core.jobs.history import Run
from mapfold.gui.state.contents import Subject

# What opens in a tab.
Target = Subject | Run | Path
Choices = Mapping[str, Callable[[], object]]


@dataclass(frozen=True)
class Node:
    """A line of the tree. A branch has `children`, which are asked for only while they show.

    `key` tells it from its siblings, and is its text unless given. The filter looks in `search`.
    """

    text: str
    icon: str = ""
    tint: str = "muted"
    key: str = ""
    search: str = ""
    note: str = ""  # At the right, such as a count.
    badge: tuple[str, str] | None = None  # An icon and its tint, at the right.
    about: str = ""
    role: Literal["entry", "root", "link", "remark", "error"] = "entry"
    target: Target | None = None
    call: Callable[[], object] | None = None  # What a click does instead of opening or folding.
    choices: Callable[[], Choices] | None = None  # Its context menu.
    children: Callable[[], Iterable[Node]] | None = None
    starts_open: bool = True
    is_match_inside: bool = False
    job_folder: str | None = None  # Where a job that is dropped on it goes.
    jobs: Mapping[str, str] = field(default_factory=dict)  # Those it drags, with their subfolders.


def remark(text: str) -> Node:
    return Node(text, role="remark")


def matching(nodes: Iterable[Node], wanted: str) -> Iterator[Node]:
    """Those that match, whole, and the branches that lead to a match, with only the matches."""
    for node in nodes:
        inside = list(matching(node.children(), wanted)) if node.children else []
        if inside:
            yield replace(node, children=inside.copy, is_match_inside=True)
        elif wanted in node.search.casefold():
            yield node


def path_to(nodes: Iterable[Node], target: Target) -> list[Node]:
    """The nodes from a root down to the target's, or none. It is for a collection or a job."""
    for node in nodes:
        if node.target == target:
            return [node]
        if node.children and (rest := path_to(node.children(), target)):
            return [node, *rest]
    return []
