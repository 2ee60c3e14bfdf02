import re

from tests.docs.pages import PAGES, ROOT

README = (ROOT / "README.md").read_text("utf-8")
CI = (ROOT / ".ci" / "run").read_text("utf-8")


def test_ci_ends_with_the_test_command():
    command = CI.splitlines()[-1]
    assert "pytest" in command
    assert command in README.splitlines()


def test_ci_installs_the_libraries_that_the_tests_are_said_to_need():
    listed = re.findall(r"apt-get install (.*)", README)[0]
    assert listed.split() == re.findall(r"packages=\((.*?)\)", CI, re.DOTALL)[0].split()


def test_every_page_is_listed():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README] == []
