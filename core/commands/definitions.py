"""`create` and `collMod`, which define a view, or a collection and its validator."""

from __future__ import annotations

from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.namespace import Namespace
from mapfold.core.query.validation.validator import check_validator
from mapfold.core.store import catalog
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document

# The first of each is the default.
_CHOICES = {"validationLevel": ("strict", "moderate", "off"), "validationAction": ("error", "warn")}
_DEFINING = "viewOn pipeline validator validationLevel validationAction"


@command("create", options=f"hidden idIndex {_DEFINING}")
def create(request: Request) -> Document:
    """`hidden` is mapfold's own: a collection to fill and then `publish`."""
    id_index = Options("idIndex", request.document("idIndex", {}), ("key", "name", "ns", "v"))
    if id_index.document("key", {"_id": 1}) != {"_id": 1}:
        raise Error(ErrorCode.BadValue, "the key of idIndex must be {_id: 1}")
    options, view, hidden = _validation(request), _view(request), request.flag("hidden")
    if view:
        if "viewOn" not in view or options or hidden or id_index.fields:
            message = "a view is made of viewOn and a pipeline, and has no other options"
            raise Error(ErrorCode.InvalidOptions, message)
        options = {"viewOn": view["viewOn"], "pipeline": view.get("pipeline", [])}
    elif not options.get("validator"):
        options.pop("validator", None)
    with request.file.writing(request.watch):
        existing = catalog.entry(request.file, request.namespace)
        if hidden or not existing or sort_key(existing.options) != sort_key(options):
            catalog.create(request.file, request.namespace, options, hidden=hidden)
            _check_view(request, options)
    return {}


@command("collMod", options=f"{_DEFINING} index cappedSize cappedMax")
def modify(request: Request) -> Document:
    if request.fields.keys() & {"cappedSize", "cappedMax"}:
        raise unsupported("capped collections")
    if "index" in request.fields:
        raise unsupported("changing an index; drop it and create it again")
    validation, view = _validation(request), _view(request)
    with request.file.writing(request.watch):
        entry = catalog.require_entry(request.file, request.namespace)
        if misplaced := validation if entry.is_view else view:
            kind = "view" if entry.is_view else "collection"
            message = f"{entry} is a {kind}, which has no {next(iter(misplaced))}"
            raise Error(ErrorCode.InvalidOptions, message)
        options = entry.options | view | validation
        if validation:
            options = {name: choices[0] for name, choices in _CHOICES.items()} | options
        catalog.set_options(entry, _in_order(options))
        _check_view(request, options)
    return {}


def _validation(request: Request) -> Document:
    """The options about validation that the command gives."""
    options: Document = {}
    if request.value("validator", None) is not None:
        options["validator"] = request.document("validator")
        check_validator(options["validator"], request.context)
    for name, choices in _CHOICES.items():
        if request.value(name, None) is not None:
            options[name] = request.text(name)
            if options[name] not in choices:
                raise Error(ErrorCode.BadValue, f"{name} is one of {', '.join(choices)}")
    return options


def _view(request: Request) -> Document:
    """The parts of a view that the command gives."""
    options: Document = {}
    if request.value("viewOn", None) is not None:
        if not (source := request.text("viewOn")):
            raise Error(ErrorCode.BadValue, "viewOn needs the name of a collection or a view")
        options["viewOn"] = Namespace.checked(request.database, source).collection
    if request.value("pipeline", None) is not None:
        options["pipeline"] = request.documents("pipeline")
    return options


def _in_order(options: Document) -> Document:
    """As MongoDB lists them, without an empty validator."""
    return {name: options[name] for name in _DEFINING.split() if options.get(name, {}) != {}}


def _check_view(request: Request, options: Document) -> None:
    """Call it once the view is in the catalogue, which a failure rolls back."""
    if "viewOn" in options:
        from mapfold.core.query.pipeline.parsing import check_view  # It is slow to load.

        check_view(request.namespace, options, request.context)
