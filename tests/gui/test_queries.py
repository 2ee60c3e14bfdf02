from mapfold.core.browsing.sources import ColumnSort
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.queries import TypedQuery
from mapfold.gui.actions import Action
from tests.gui.user import click, retype, select


def ids(tab):
    return [document["_id"] for document in tab.view.model.documents]


def ask_for_the_last_orders(user):
    tab = user.open("orders")
    shape = tab.query.shape
    retype(tab.query.line, "_id: {$lte: 1100}\n")
    user.click("Add sort")
    retype(shape.keys[0].field.lineEdit(), "_id")
    select(shape.keys[0].direction, "descending")
    user.click("Add limit")
    retype(shape.limit, "3\n")
    retype(shape.skip, "1\n")
    shape.menu.aboutToShow.emit()
    next(each for each in shape.menu.actions() if each.text() == "region").trigger()
    user.wait()
    assert ids(tab) == [1099, 1098, 1097]
    return tab


def test_a_query_comes_back_whole_after_a_restart(user):
    typed = ask_for_the_last_orders(user).query.typed()
    user.restart()
    assert (user.tab.query.typed(), ids(user.tab)) == (typed, [1099, 1098, 1097])
    assert list(user.tab.view.model.documents[0]) == ["_id", "region"]
    assert user.tab.tally.text() == "3 of 600 documents  ·  skip 1  ·  limit 3"


def test_nothing_reaches_past_a_limit(user, tmp_path):
    tab = ask_for_the_last_orders(user)
    assert not user.window.commands[Action.DELETE_MATCHES].isEnabled()
    tab.view.model.load(tab.view.model.source, ColumnSort(("_id",), descending=False))
    user.wait()
    assert ids(tab) == [1097, 1098, 1099]
    user.choose("File", "Export")
    user.export(tmp_path / "out")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert [line[:4] for line in lines[1:]] == ["1097", "1098", "1099"]


def test_a_saved_query_is_a_script_that_opens_in_its_collection(user):
    ask_for_the_last_orders(user)
    user.press("Ctrl+S")
    user.enter_name("Last")
    user.click("Save query")
    script = "db.orders.find({_id: {$lte: 1100}}, {region: 1}).sort({_id: -1}).skip(1).limit(3);\n"
    assert user.workspace.jobs.named("Last").text == script
    assert user.listed[user.listed.index("Queries") + 1] == "Last"

    user.choose("File", "Close tab")
    tab = user.open("Last")
    assert (user.titles, ids(tab)) == (["orders"], [1099, 1098, 1097])
    retype(tab.query.shape.limit, "2\n")
    user.choose("File", "Save query")
    user.click("Save query")
    assert user.workspace.jobs.named("Last").text == script.replace("limit(3)", "limit(2)")

    user.right_click("Last", "Rename")
    user.enter_name("Latest")
    user.click("Rename query")
    user.right_click("Latest", "Open as a script")
    assert user.titles == ["orders", "Latest"]
    user.choose("File", "Close tab")
    user.right_click("Latest", "Delete")
    assert "Queries" not in user.listed


def test_a_query_whose_collection_is_gone_opens_as_a_script(user):
    user.workspace.jobs.save(SavedJob("Gone", "db.gone.find({});"))
    user.choose("View", "Refresh")
    user.open("Gone")
    assert user.code == "db.gone.find({});"


def test_the_history_lists_what_was_asked_and_not_each_key_of_the_builder(user):
    tab = user.open("orders")
    for text in ("_id: 1001", "_id: {", "_id: {$in: [1002, 1003]}"):
        retype(tab.query.line, text + "\n")
    tab.query.add_condition("_id", 1002)
    retype(tab.query.line, "\n")
    user.until(lambda: not user.window.state.background.busy)
    recorded = [TypedQuery("_id: {$in: [1002, 1003]}"), TypedQuery("_id: 1001")]
    assert user.workspace.queries.latest(tab.namespace) == recorded
    click(tab.documents.library.recent)
    user.wait()
    user.pick_from_popup("_id: 1001")
    assert (tab.query.text(), ids(tab)) == ("_id: 1001", [1001])


def test_a_condition_that_does_not_fit_its_field_is_flagged_and_corrected(user):
    tab = user.open("orders")
    retype(tab.query.line, '_id: "1001"\n')
    user.wait()
    [notice] = tab.documents.type_warnings.notices
    assert notice.text == "_id holds numbers, but the query compares it with text."
    user.click("Compare with numbers")
    assert (ids(tab), tab.documents.type_warnings.isVisible()) == ([1001], False)


def test_a_code_that_is_kept_as_text_can_be_compared_as_text(user):
    user.db.command({"insert": "towns", "documents": [{"_id": 1, "zip": "10462"}]})
    user.choose("View", "Refresh")
    tab = user.open("towns")
    retype(tab.query.line, "zip: 10462\n")
    user.wait()
    user.click("Compare with text")
    assert ids(tab) == [1]


def test_the_history_follows_a_rename_and_its_undoing(user):
    old, queries = user.open("orders").namespace, user.workspace.queries
    queries.record(old, query := TypedQuery("_id: 1001"))
    for is_undone, expected in ((False, [[], [query]]), (True, [[query], []])):
        user.window.state.changes.renamed.emit(old, old.beside("sales"), is_undone)
        user.until(lambda: not user.window.state.background.busy)
        user.wait()
        assert [queries.latest(old), queries.latest(old.beside("sales"))] == expected
