"""The kinds of tab that a window can open."""

from typing import Any

from mapfold.gui.tabs.collection.opening import COLLECTION_KIND
from mapfold.gui.tabs.collection.summary.tab import SUMMARY_KIND
from mapfold.gui.tabs.opening import SCRIPT_KIND
from mapfold.gui.tabs.tab_widget import TabKind

TAB_KINDS: tuple[TabKind[Any, Any], ...] = (COLLECTION_KIND, SUMMARY_KIND, SCRIPT_KIND)
