import random

from mapfold.core.query.context import Context
from mapfold.core.query.filters import All
from mapfold.core.query.projection.parsing import parse_projection
from mapfold.core.watch import Watch
from tests.conformance import check
from tests.differential import data
from tests.differential.kinds import projections


def test_reading_only_some_fields_gives_the_same_fields_in_the_same_order(db):
    chance = random.Random(0)
    documents = data.documents(chance, 12)
    before = repr(documents)
    db.command({"insert": "c", "documents": documents})
    narrowed = 0
    for _ in range(300):
        spec = projections.projection(chance)
        answer = check.answer(db.command, {"find": "c", "projection": spec})
        if "docs" in answer:
            projection = parse_projection(spec, Context(db.file, "test", Watch()), All())
            whole = check.via_bson({"docs": list(map(projection.apply, documents))})
            assert repr(answer["docs"]) == repr(whole["docs"]), spec
            narrowed += projection.fields is not None
    assert narrowed > 50
    assert repr(documents) == before
