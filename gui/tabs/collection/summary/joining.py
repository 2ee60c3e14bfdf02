"""The sampled fields of a collection and its neighbours, and the row that joins one of those."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox

from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Join
from mapfold.core.summaries.fields import Fields, Sample
from mapfold.core.summaries.joins import likely_fields, name_for
from mapfold.gui.query.fields import SampledFields
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.summary.section import PathBox, flexible
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.rows import FormRow
from mapfold.gui.widgets.text import label


class Samples(QObject):
    """The fields of `home` and of the collections beside it, each sampled when first wanted."""

    loaded = Signal()
    failed = TypedSignal[Error]()

    def __init__(self, state: WindowState, home: Namespace, parent: QObject) -> None:
        super().__init__(parent)
        self.state, self.home = state, home
        self._samplers: dict[str, SampledFields] = {}
        self._known: dict[str, Sample] = {}

    def of(self, collection: str) -> Sample | None:
        """None until `loaded` follows."""
        if collection not in self._samplers:
            sampler = self._samplers[collection] = SampledFields(self.state, self)
            sampler.loaded.connect(partial(self._keep, collection))
            sampler.failed.connect(self.failed)
            sampler.load(self.home.beside(collection))
        return self._known.get(collection)

    def fields(self, joins: Iterable[Join]) -> Fields | None:
        own = self.of(self.home.collection)
        samples = {join: self.of(join.collection) for join in joins}
        joined = {join: sample for join, sample in samples.items() if sample is not None}
        if own is None or len(joined) < len(samples):
            return None
        return Fields({**own, **self._samplers[self.home.collection].aliased}, joined)

    def forget(self) -> None:
        for sampler in self._samplers.values():
            sampler.deleteLater()
        self._samplers, self._known = {}, {}

    def _keep(self, collection: str) -> None:
        if sampler := self._samplers.get(collection):
            self._known[collection] = sampler.known
            self.loaded.emit()


class JoinRow(FormRow[Join]):
    """`near` has the fields that it may join by. `taken` are the names of the other joins."""

    def __init__(self, samples: Samples, near: Fields, taken: set[str], join: Join | None) -> None:
        super().__init__("join")
        self._samples, self._near, self._taken = samples, near, taken
        self._guessing = LatestTask(samples.state.tasks, self)
        self._is_guess_due = False
        join = join or Join("", "", "", "")
        self._name = join.name
        names = [*samples.state.contents.sizes_beside(samples.home), join.collection]
        self.collection = flexible(Choice({name: name for name in names if name}), "Collection")
        self.collection.setPlaceholderText("Choose a collection")
        self.collection.setCurrentIndex(self.collection.findData(join.collection))
        self.local = PathBox(list(near.known), "Field here", join.local)
        self.foreign = PathBox([], "Field there", join.foreign)
        self.takes_all = QCheckBox("Take every match, not only the first")
        self.takes_all.setChecked(join.takes_all)
        fields = row(self.local, label("=", "muted"), self.foreign, gap=4)
        for box in (self.local, self.foreign):
            fields.setStretchFactor(box, 1)
        top = row(self.collection, self.remove, grow=self.collection, gap=4)
        self.setLayout(column(top, fields, self.takes_all, gap=4))
        self.setFocusProxy(self.collection)
        self._list_foreign()

        self.collection.changed.connect(self._take_collection)
        samples.loaded.connect(self._list_foreign)
        for signal in (self.local.chosen, self.foreign.chosen, self.takes_all.toggled):
            signal.connect(self._guessing.abandon)
            signal.connect(self.edited)

    def item(self) -> Join | None:
        chosen = self.collection.chosen, self.local.path, self.foreign.path
        return Join(*chosen, self._name, self.takes_all.isChecked()) if all(chosen) else None

    def _take_collection(self) -> None:
        self._name = name_for(self.collection.chosen, {*self._near.known, *self._taken})
        self._is_guess_due = True
        self._guessing.abandon()
        self.foreign.offer([], "")
        self._list_foreign()
        self.edited.emit()

    def _list_foreign(self) -> None:
        samples, name = self._samples, self.collection.chosen
        if not name or (far := samples.of(name)) is None:
            return
        self.foreign.offer(list(far), self.foreign.path)
        if self._is_guess_due:
            self._is_guess_due = False
            database = samples.state.servers.use(samples.home)
            guess = partial(likely_fields, database, name, self._near, Fields(far))
            self._guessing.start(guess, self._take_guess)

    def _take_guess(self, paths: tuple[str, str] | None) -> None:
        if paths:
            self.local.offer(list(self._near.known), paths[0])
            self.foreign.offer(list(self._samples.of(self.collection.chosen) or ()), paths[1])
            self.edited.emit()
