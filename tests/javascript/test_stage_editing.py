"""Adding, moving and switching stages, as edits of a pipeline's text."""

import random

import pytest

from mapfold import Error
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.stage_editing import (
    with_stage_added,
    with_stage_switched,
    with_stages_swapped,
)
from mapfold.core.javascript.script.stages import written_stages

STACKED = """db.c.aggregate([
  // Only the é's, {as agreed}
  {$match: {url: "http://é"}}, // See the ticket.
  {$group: {
    _id: "$a", // The key.

    n: {$sum: 1}
  }},
  {$limit: 5}
]);
"""
LAYOUTS = [
    STACKED,
    "db.c.aggregate([{$match: {}}, {$skip: 1}, {$limit: 5}], {allowDiskUse: true})",
    "db.c.aggregate({$match: {a: /x*/}}, {$skip: 1})",
    "db.c.aggregate([ {$match: {}}\n      , {$skip: 1} // one\n      , {$limit: 5} ])",
    "var first = {$match: {}};\nvar p = [\n\tfirst,\n\t{$skip: 1},\n];\ndb.c.aggregate(p)",
    "db.c.aggregate([{\n  $match: {}\n}, {\n  $skip: 1 // one\n}])",
    "db.c.aggregate([])",
    "db.c.aggregate([\n  // Nothing yet.\n])",
]


def listed(text):
    return [(each.name, each.is_on) for each in written_stages(Outline(text))]


def test_switching_comments_a_stage_out_and_back():
    off = with_stage_switched(STACKED, 1)
    assert (
        '// {$group: {\n  //   _id: "$a", // The key.\n  //\n  //   n: {$sum: 1}\n  // }},' in off
    )
    assert listed(off) == [("$match", True), ("$group", False), ("$limit", True)]
    for text in LAYOUTS[:2]:
        for place in range(3):
            assert with_stage_switched(with_stage_switched(text, place), place) == text


def test_a_moved_stage_takes_its_notes_along():
    lines = STACKED.split("\n")
    assert with_stages_swapped(STACKED, 0).split("\n") == [
        lines[0],
        *lines[3:8],
        *lines[1:3],
        *lines[8:],
    ]
    assert with_stages_swapped(with_stages_swapped(STACKED, 1), 1) == STACKED


def test_a_new_stage_is_laid_out_like_its_neighbours():
    added = with_stage_added(STACKED, 3, "{$set: {\n  a: 1\n}}")
    assert added == STACKED.replace("5}\n", "5},\n  {$set: {\n    a: 1\n  }}\n")
    assert with_stage_added("db.c.aggregate([{$skip: 1}])", 0, "{$count: 'n'}") == (
        "db.c.aggregate([{$count: 'n'}, {$skip: 1}])"
    )


@pytest.mark.parametrize("text", LAYOUTS)
def test_any_edits_keep_the_list_right_and_every_note(text):
    notes = [note for note in ("agreed", "ticket", "The key", "one", "Nothing") if note in text]
    for seed in range(12):
        chance, edited, wanted = random.Random(seed), text, listed(text)
        for number in range(8):
            roll = chance.randrange(3) if len(wanted) > 1 else 0
            place = chance.randrange(len(wanted) + (1, 0, -1)[roll])
            if roll == 0:
                edited = with_stage_added(edited, place, f"{{$new{number}: {{\n  a: 1\n}}}}")
                wanted.insert(place, (f"$new{number}", True))
            elif roll == 1:
                edited = with_stage_switched(edited, place)
                wanted[place] = wanted[place][0], not wanted[place][1]
            else:
                edited = with_stages_swapped(edited, place)
                wanted[place : place + 2] = wanted[place + 1], wanted[place]
            assert listed(edited) == wanted, edited
            assert all(edited.count(note) == 1 for note in notes), edited


@pytest.mark.parametrize("text", ["db.c.aggregate([{]", "db.c.aggregate(stages())"])
def test_a_text_without_a_list_is_refused(text):
    with pytest.raises(Error, match="The script has"):
        with_stage_added(text, 0, "{$limit: 1}")
