import re

import pytest

from tests.docs.pages import PAGES, ROOT, prose


def targets(page):
    return [each for each in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in each]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, target):
    path, _, anchor = target.partition("#")
    file = page.parent / path if path else page
    return file.exists() and (not anchor or anchor in anchors(file))


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", ROOT / "packaging" / "README.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_and_images_lead_somewhere(page):
    assert [target for target in targets(page) if not leads_somewhere(page, target)] == []


def test_every_picture_is_shown_and_can_be_regenerated():
    pictures = {path.name for path in (ROOT / "docs" / "images").iterdir()}
    shown = {target.rpartition("/")[2] for page in PAGES for target in targets(page)}
    assert pictures <= shown
    script = (ROOT / "docs" / "screenshots.py").read_text("utf-8")
    scenes = re.findall(r'yield "(\w+)", "(\w+)"', script)
    assert pictures == {f"{scene}-{look}.png" for scene, look in scenes}
