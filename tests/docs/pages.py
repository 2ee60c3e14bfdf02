"""The README and the manual, as the tests read them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def text(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def section(name, title):
    return text(name).split(f"\n## {title}\n")[1].partition("\n## ")[0]


def blocks(language):
    """Each code block in that language, by its page and its number there."""
    return {
        f"{page.name} {number}": code
        for page in PAGES
        for number, (kind, code) in enumerate(FENCE.findall(page.read_text("utf-8")), 1)
        if kind == language
    }
