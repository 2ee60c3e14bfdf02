"""Forms whose rows come and go."""

from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QSpacerItem, QWidgetItem
from shiboken6 import Shiboken

from mapfold.gui.widgets.layout import column, panel, row
from mapfold.gui.widgets.rows import order_tabs


def test_tab_follows_the_layout_and_no_layout_item_is_wrapped(qtbot):
    """PySide keeps such a wrapper after Qt deletes the item, and crashes on its address's reuse."""
    last, third, second, first = (QLineEdit() for _ in range(4))
    choice = QComboBox(editable=True)
    layout = column(first, panel(row(QLabel("a"), None, last)))
    qtbot.addWidget(form := panel(layout))
    layout.insertLayout(1, row(second, column(third), None, choice))
    order_tabs(form, form)
    chain = [first]
    while chain[-1] is not last:
        chain.append(chain[-1].nextInFocusChain())
    wanted = [first, second, third, choice, last]
    assert [each for each in chain if each in wanted] == wanted
    assert not {QWidgetItem, QSpacerItem} & set(map(type, Shiboken.getAllValidWrappers()))
