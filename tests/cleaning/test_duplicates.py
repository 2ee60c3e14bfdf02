from mapfold.core.cleaning.duplicates import find_duplicates, remove_duplicates
from mapfold.core.cleaning.writing import WriteCounts
from tests.cleaning.test_values import fill


def left(target):
    return [each["_id"] for each in target.find({}, 0)]


def test_whole_documents_are_compared_by_value_in_any_order(target):
    others = [{"a.": True, "b": 2}, {"a.": "1", "b": 2}, {"a.": 1}, {"a.": 1, "b": None}, {}, {}]
    fill(target, [{"a.": 1, "b": 2}, {"b": 2.0, "a.": 1}, *others])
    found = find_duplicates(target, {}, [], keeps_last=False)
    assert [(line[0], line[2]) for line in found.lines] == [("Keep", "0"), ("Remove", "1")]
    assert remove_duplicates(target, found) == WriteCounts(1, 0)
    assert left(target) == [0, *range(2, 8)]


def test_blanks_and_documents_outside_the_query_are_no_duplicates(target):
    fill(target, [{"o": {"No.": v}} for v in ("x", "x", "x", None, None, "", " ")] + [{}, {}])
    found = find_duplicates(target, {"_id": {"$ne": 0}}, [("o", "No.")], keeps_last=True)
    assert (found.matched, found.blank, found.count) == (8, 6, 1)
    remove_duplicates(target, found)
    assert left(target) == [0, *range(2, 9)]


def test_a_document_stays_if_it_or_its_original_has_changed(target):
    fill(target, [{"k": key} for key in "aabbccdd"])
    found = find_duplicates(target, {}, [("k",)], keeps_last=False)
    target.delete({"_id": 0})
    changes = [(2, {"k": "z"}), (5, {"note": "new"})]
    target.command("update", updates=[{"q": {"_id": n}, "u": {"$set": u}} for n, u in changes])
    assert remove_duplicates(target, found) == WriteCounts(1, 3)
    assert left(target) == [1, 2, 3, 4, 5, 6]
