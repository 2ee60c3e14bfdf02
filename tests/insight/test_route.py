from mapfold.core.insight.explain.run import headline, route


def test_the_fast_path_is_named():
    plan = {"workers": 2, "fields": ["a", "b"], "folds": True, "spilled": 0, "reason": ""}
    assert headline(plan) == "on 2 cores, folded early"
    assert route(plan) == [
        "ran on 2 cores, and folded values as they were emitted",
        "read only a, b",
    ]


def test_the_slow_path_gives_each_reason():
    plan = {"workers": 1, "fields": None, "folds": False, "spilled": 3 * 2**20, "reason": "x; y"}
    assert headline(plan) == "on 1 core, using the disk"
    assert route(plan) == [
        "ran on 1 core, and kept all values for reduce",
        "read whole documents",
        "set 3.0 MB of values aside on disk",
        "slower path: x",
        "slower path: y",
    ]


def test_a_run_on_columns_is_named():
    plan = {"workers": 1, "fields": ["a"], "folds": True, "columns": True, "spilled": 0}
    plan["reason"] = ""
    assert headline(plan) == "on 1 core, on columns"
    assert route(plan) == ["ran on 1 core, and mapped and folded typed columns", "read only a"]
