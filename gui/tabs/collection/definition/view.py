"""A view's source and pipeline, beside the documents that they give."""

from __future__ import annotations

from mapfold.core.browsing.definitions import ViewDefinition, ViewPreview
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import brief
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.definition.page import DefinitionPage, Form, code_text
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.text import label


class ViewPage(DefinitionPage):
    noun = "definition"
    example = "[{$match: {year: 2024}}]"
    try_caption = "Preview"

    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__(state, namespace)
        self.source = Choice({}, "Source")
        self.source.setMinimumWidth(200)
        self._add_fields(label("Source", "muted"), self.source)
        self.source.changed.connect(self._note_edit)

    def _form(self) -> Form:
        return self.editor.code, self.source.chosen

    def _form_of(self, options: Document) -> Form:
        view = ViewDefinition.of(options)
        stages = ",\n".join(f"  {code_text(stage, '  ')}" for stage in view.pipeline)
        return f"[\n{stages}\n]", view.source

    def _fill(self, form: Form) -> None:
        text, source = form
        self.editor.replace_code(text)
        # A view keeps its source even while no such collection exists.
        names = {**self.state.contents.sizes_beside(self.namespace), source: 0}
        others = {name: name for name in names if name != self.namespace.collection}
        self.source.set_options(others, source)

    def _rest(self) -> None:
        self.view.clear("No preview yet", "Preview shows the documents that this pipeline gives.")
        collation = self.options.get("collation")
        fixed = f"Its collation is {brief(collation)}." if collation else ""
        self.status.say("Your changes are not applied yet." if self.modified else fixed)

    def _typed(self) -> ViewDefinition:
        pipeline = parse_literal(self.editor.code) if self.editor.code.strip() else []
        return ViewDefinition(self.source.chosen, pipeline, self.options.get("collation", {}))

    def _try(self) -> None:
        preview = ViewPreview(self.state.servers.use(self.namespace), self._typed())
        self.view.load(preview, ("No documents", "This pipeline gives none."))

    def _apply(self) -> None:
        question = f"Change the definition of the view “{self.namespace.label}”?"
        self._send(self._typed().change(self.namespace.collection), question)
