"""Which fields of a document are returned, by `find` and by `$project` alike."""

from mapfold.core.query.projection.parsing import Projection, parse_projection

__all__ = ["Projection", "parse_projection"]
