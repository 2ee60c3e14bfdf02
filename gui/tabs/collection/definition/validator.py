"""A collection's validator, beside the documents that fail it."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton

from mapfold.core.browsing.definitions import Validation
from mapfold.core.browsing.sources import Query
from mapfold.core.insight.schema.description import Schema, describe
from mapfold.core.insight.schema.drafting import draft_validator
from mapfold.core.javascript.literal import parse_document
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.definition.page import DefinitionPage, Form, code_text
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.text import label

_LEVELS = {
    "strict": "Strict: every write",
    "moderate": "Moderate: spares invalid documents",
    "off": "Off",
}
_ACTIONS = {"error": "Reject the write", "warn": "Allow the write (warn)"}


class ValidatorPage(DefinitionPage):
    noun = "validator"
    example = '{$jsonSchema: {required: ["name"]}}'
    try_caption = "Check"

    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__(state, namespace)
        self.level, self.action = Choice(_LEVELS, "Level"), Choice(_ACTIONS, "On failure")
        self.draft_button = QPushButton("Draft from the schema")
        captions = label("Level", "muted"), label("On failure", "muted")
        self._add_fields(self.draft_button, captions[0], self.level, captions[1], self.action)

        self.draft_button.clicked.connect(self._draft)
        self.try_button.setToolTip("List the documents that fail this validator")
        for choice in (self.level, self.action):
            choice.changed.connect(self._note_edit)

    def _form(self) -> Form:
        return self.editor.code, self.level.chosen, self.action.chosen

    def _form_of(self, options: Document) -> Form:
        stored = Validation.of(options)
        text = code_text(stored.validator) if stored.validator else ""
        return text, stored.level, stored.action

    def _fill(self, form: Form) -> None:
        text, level, action = form
        self.editor.replace_code(text)
        self.level.choose(level)
        # A newer server may have an action of its own, which must outlast a change of the rest.
        self.action.set_options({**_ACTIONS, action: _ACTIONS.get(action, action)}, action)

    def _rest(self) -> None:
        if self.editor.code.strip():
            title = "Not checked yet" if self.modified else "This validator is applied"
            self.view.clear(title, "Check lists the documents that fail the validator.")
        else:
            self.view.clear("No validator", "Type a query or a $jsonSchema, or start from a draft.")
        self.status.say("Your changes are not applied yet." if self.modified else "")

    def _draft(self) -> None:
        def show(schema: Schema) -> None:
            if not schema.sampled:
                self.banner.show_note("There are no documents to draft a validator from.")
                return
            self.editor.replace_code(code_text(draft_validator(schema)))
            self._attempt(self._try)

        database, name = self.state.servers.use(self.namespace), self.namespace.collection
        task = self._trying.start(
            lambda watch: describe(database, name, watch), show, self.banner.show_error
        )
        task.ended.connect(self.changed)
        self.changed.emit()

    def _typed(self) -> Validation:
        return Validation(parse_document(self.editor.code), self.level.chosen, self.action.chosen)

    def _try(self) -> None:
        self._check(self._typed(), lambda count: None)

    def _check(self, typed: Validation, then: Callable[[int], object]) -> None:
        def tell(count: int) -> None:
            self.status.say(f"{_failing(count)} this validator.")
            then(count)

        if not typed.validator:
            then(0)
            return
        query = Query(self.state.servers.database_of(self.namespace), self.namespace, typed.failing)
        self.view.load(query, ("Every document passes", ""))
        self.status.say("Checking…")
        self._trying.start(query.count, tell, self._show_failure).ended.connect(self.changed)

    def _apply(self) -> None:
        def send(count: int) -> None:
            name = self.namespace
            verb = "Apply this validator to" if typed.validator else "Remove the validator of"
            question = f"{verb} “{name.label}”?"
            if count:
                question += f" {_failing(count)} it. Stored documents stay as they are"
                is_enforced = (typed.level, typed.action) == ("strict", "error")
                question += ", but an update must make them valid." if is_enforced else "."
            self._send(typed.change(name.collection), question, must_ask=bool(count))

        self._check(typed := self._typed(), send)


def _failing(count: int) -> str:
    if not count:
        return "No document fails"
    return f"{counted(count, 'document')} {'fails' if count == 1 else 'fail'}"
