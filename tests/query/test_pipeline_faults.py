"""Faulty stages and projections, with the codes that MongoDB 8.0 gives them."""

import pytest

import mapfold
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.query.pipeline.parsing import MOST_STAGES, REFUSED

STAGE_FAULTS = {
    "{}": 40323,
    "{$match: 1}": 15959,
    "{$limit: 0}": 15958,
    "{$limit: 1.5}": 5107201,
    "{$skip: -1}": 5107200,
    "{$sort: {}}": 15976,
    "{$sort: {$natural: 1}}": 16410,
    "{$sample: {size: -1}}": 28747,
    "{$sample: {}}": 28749,
    "{$project: {}}": 51272,
    "{$project: {a: {}}}": 51270,
    "{$project: {a: 0, b: '$a'}}": 31310,
    "{$project: {a: 0, b: {$add: [1]}}}": 31252,
    "{$project: {'a.$': 1}}": 31324,
    "{$set: {a: 1, 'a.b': 1}}": 40176,
    "{$set: {a: {'b.c': 1}}}": 40183,
    "{$set: 1}": 40272,
    "{$unset: []}": 31119,
    "{$unset: [1]}": 31120,
    "{$unset: ['a', 'a.b']}": 31249,
    "{$replaceRoot: {}}": 40414,
    "{$replaceWith: '$b'}": 40228,
    "{$unwind: 'a'}": 28818,
    "{$unwind: {path: '$a', x: 1}}": 28811,
    "{$redact: 1}": 17053,
    "{$count: ''}": 40157,
    "{$count: '_id'}": 15948,
    "{$count: 'a.b'}": 40160,
    "{$group: {}}": 15955,
    "{$group: {_id: {a: 1}}}": 17390,
    "{$group: {_id: 1, n: 1}}": 40234,
    "{$group: {_id: 1, n: {$sum: [1]}}}": 40237,
    "{$group: {_id: 1, n: {$total: 1}}}": 15952,
    "{$group: {_id: 1, n: {$count: 1}}}": 14,
    "{$group: {_id: 1, n: {$firstN: {input: 1}}}}": 5787906,
    "{$group: {_id: 1, n: {$minN: {input: 1, n: 0}}}}": 7548606,
    "{$group: {_id: 1, n: {$top: {output: 1}}}}": 5788005,
    "{$group: {_id: 1, n: {$mergeObjects: '$b'}}}": 5911200,
    "{$sortByCount: 'a'}": 40148,
    "{$bucket: {groupBy: '$b', boundaries: [0, 1]}}": 7158303,
    "{$bucket: {groupBy: '$b', boundaries: [1, 0]}}": 40194,
    "{$bucket: {groupBy: '$b', boundaries: [0, 9], default: 1}}": 40199,
    "{$bucketAuto: {groupBy: '$b', buckets: 0}}": 40243,
    "{$facet: {}}": 40169,
    "{$facet: {x: [{$out: 'o'}]}}": 40600,
    "{$lookup: {from: 'c', as: 'j'}}": 9,
    "{$lookup: {from: 'c', pipeline: []}}": 9,
    "{$lookup: {from: 'c', as: 'j', pipeline: [], x: 1}}": 9,
    "{$lookup: {from: 'c', as: 'j', pipeline: [{$out: 'o'}]}}": 51047,
    "{$graphLookup: {from: 'c'}}": 40105,
    "{$unionWith: {pipeline: []}}": 9,
    "{$documents: []}": 73,
    "{$limit: 1}, {$collStats: {}}": 40602,
    "{$out: 'o'}, {$limit: 1}": 40601,
    "{$out: 1}": 16990,
    "{$merge: {into: 'o', on: 'b'}}": 51183,
    "{$merge: {into: 'o', whenMatched: 'x'}}": 2,
    "{$merge: {into: 'o', let: {}}}": 51199,
    "{$merge: {into: 'o', whenMatched: 'fail', whenNotMatched: 'fail'}}": 51181,
    "{$merge: {into: 'o', whenMatched: 'keepExisting', whenNotMatched: 'discard'}}": 51181,
    "{$merge: {into: 'o', whenNotMatched: 'fail'}}": 13113,
    "{$merge: {into: 'c', whenMatched: [{$set: {_id: 2}}]}}": 66,
}
PROJECTION_FAULTS = {
    "{a: 1, b: 0}": 31254,
    "{a: 0, b: 1}": 31253,
    "{a: 1, 'a.b': 1}": 31249,
    "{'a.b': 1, a: 1}": 31250,
    "{a: 0, b: 'x'}": 31310,
    "{'a.$': 1}": 51246,
    "{'a.$': 0}": 31395,
    "{'a.$.b': 1}": 31394,
    "{'a.$': 1, 'b.$': 1}": 31276,
    "{'a.b': {$elemMatch: {}}}": 31275,
    "{a: {$elemMatch: 1}}": 31274,
    "{a: {$slice: [1, 0]}}": 28724,
    "{a: {$slice: 'x'}}": 28667,
    "{'': 1}": 40352,
    "{$a: 1}": 16410,
}


def failure(db, command):
    db.command({"insert": "c", "documents": [{"_id": 1, "a": [1, 2], "b": 5}]})
    with pytest.raises(mapfold.Error) as caught:
        db.command(command)
    return caught.value


def aggregation(stages):
    return {"aggregate": "c", "pipeline": stages, "cursor": {}}


@pytest.mark.parametrize(("stages", "code"), STAGE_FAULTS.items())
def test_a_faulty_stage(db, stages, code):
    assert failure(db, aggregation(parse_literal(f"[{stages}]"))).code == code


@pytest.mark.parametrize(("projection", "code"), PROJECTION_FAULTS.items())
def test_a_faulty_projection(db, projection, code):
    assert failure(db, {"find": "c", "projection": parse_literal(projection)}).code == code


@pytest.mark.parametrize("name", REFUSED)
def test_other_stages_are_refused_by_name(db, name):
    assert failure(db, aggregation([{name: {}}])).message.endswith(f"support the stage {name}")


def test_a_pipeline_has_a_longest_length(db):
    stages = [{"$unwind": "$b"}] * MOST_STAGES
    assert "at most" in failure(db, aggregation([*stages, stages[0]])).message
    assert len(db.command(aggregation(stages))["cursor"]["firstBatch"]) == 1
