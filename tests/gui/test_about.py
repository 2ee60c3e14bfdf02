from importlib.metadata import version

from PySide6.QtCore import Qt

from mapfold.gui.about import credits, required_packages


def test_about_shows_the_version_and_each_licence(user):
    user.choose("Help", "About mapfold")
    about = user.dialog
    assert about.heading.text() == f"mapfold {version('mapfold')}"
    assert "GNU Lesser General Public License" in about.notice.text()
    [line] = about.packages.findItems("pymongo", Qt.MatchFlag.MatchExactly)
    about.packages.setCurrentItem(line)
    assert about.text.toPlainText().startswith(f"pymongo {version('pymongo')}\nApache")
    assert "TERMS AND CONDITIONS" in about.text.toPlainText()
    user.click("Close")
    assert not user.dialog


def test_credits_cover_what_is_needed_at_second_hand_but_no_extras():
    own, *others = credits(required_packages())
    assert own.name == "mapfold"
    names = {credit.name for credit in others}
    assert {"numpy", "shiboken6"} <= names
    assert "pytest" not in names
    assert [credit.name for credit in others if not (credit.licence or credit.texts)] == []
