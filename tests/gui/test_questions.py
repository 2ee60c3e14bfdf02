"""Everyday questions about public data, asked by mouse and checked against mongod."""

import shutil
from collections import Counter
from statistics import median

import pymongo
import pytest
from PySide6.QtCore import QDate

from mapfold.core.connections import Connection
from mapfold.core.namespace import Namespace
from mapfold.core.workspace import Workspace
from mapfold.gui.samples import add_samples
from tests.gui.summarising import Analyst
from tests.gui.user import click, pick

SERVER = "Server"
BOTH = pytest.mark.parametrize("place", ["", SERVER], ids=["workspace", "server"])


@pytest.fixture(scope="module")
def direct(mongod):
    with pymongo.MongoClient(mongod) as client:
        yield client.questions
        client.drop_database("questions")


@pytest.fixture(scope="module")
def samples(public, mongod, direct, tmp_path_factory):
    """The same collections in a workspace, and on a server that it has a connection to."""
    path = shutil.copy(public, tmp_path_factory.mktemp("questions") / "data.mapfold")
    with Workspace(path) as workspace:
        add_samples(workspace)
        workspace.save_connection(Connection(SERVER, f"{mongod}questions", "green"))
        for each in list(workspace.database.fetch({"listCollections": 1}, None)):
            direct[each["name"]].insert_many(workspace.database.fetch({"find": each["name"]}, None))
    return path


@pytest.fixture
def place():
    return ""


@pytest.fixture
def ask(user, place):
    def ask(collection):
        if place:
            user.preview(SERVER)
            user.until(
                lambda: any(name.connection for name in user.window.state.contents.collections)
            )
        user.window.tabs.open(Namespace("questions" if place else "test", collection, place))
        user.wait()
        return Analyst(user)

    return ask


def grouped(collection, key, *stages, by=None, top=1000, **measures):
    """The rows of a hand-written pipeline, as lists that start with their key."""
    group = {"$group": {"_id": key, **(measures or {"n": {"$sum": 1}})}}
    order = {"$sort": {**({by: -1} if by else {}), "_id": 1}}
    rows = collection.aggregate([*stages, group, order, {"$limit": top}])
    return [pytest.approx(list(row.values())) for row in rows]


def lookup(collection, local, foreign):
    fields = {"from": collection, "localField": local, "foreignField": foreign, "as": "far"}
    return {"$lookup": fields}, {"$unwind": {"path": "$far", "preserveNullAndEmptyArrays": True}}


@BOTH
def test_flights_per_origin_state(ask, direct):
    analyst = ask("flights")
    join = analyst.join("airports")
    assert (join.local.path, join.foreign.path) == ("origin", "iata")
    analyst.group("airports.state")
    states = {each["iata"]: each["state"] for each in direct.airports.find()}
    origins = [each["origin"] for each in direct.flights.find()]
    assert analyst.rows == sorted(map(list, Counter(map(states.get, origins)).items()))
    alaska = [origin for origin in origins if states[origin] == "AK"]
    assert [each["origin"] for each in analyst.click_cell(0, 1).view.model.documents] == alaska
    assert list(analyst.answer[0]) == ["state", "count"]


@BOTH
def test_a_borough_by_grade_pivot(ask, direct):
    analyst = ask("restaurants")
    analyst.group("borough")
    analyst.group("grades.grade")
    analyst.pivot("grade")

    def count(borough, grade):
        tests = {"borough": borough, "grades.grade": grade}
        match = {"$match": {name: value for name, value in tests.items() if value != "Total"}}
        found = direct.restaurants.aggregate([{"$unwind": "$grades"}, match, {"$count": "n"}])
        return next(found, {"n": 0})["n"]

    boroughs, grades = (
        [*direct.restaurants.distinct(f), "Total"] for f in ("borough", "grades.grade")
    )
    assert list(analyst.answer[0]) == ["borough", *grades]
    assert analyst.rows == [[each, *(count(each, grade) for grade in grades)] for each in boroughs]
    stored = list(direct.restaurants.find({"borough": "Bronx", "grades.grade": "C"}).sort("_id"))
    assert list(analyst.click_cell(0, 3).view.model.documents) == stored


@BOTH
def test_the_ten_busiest_origins(ask, direct):
    analyst = ask("flights")
    analyst.group("origin")
    analyst.top(10)
    assert analyst.rows == grouped(direct.flights, "$origin", by="n", top=10)


@BOTH
def test_mean_delay_by_weekday(ask, direct):
    analyst = ask("flights")
    analyst.measure("Mean", "delay")
    analyst.group("date", "Weekday")
    date = {"$dateFromString": {"dateString": "$date", "format": "%Y/%m/%d %H:%M"}}
    means = grouped(direct.flights, {"$isoDayOfWeek": date}, mean={"$avg": "$delay"})
    assert [[n, mean] for n, (_, mean) in enumerate(analyst.rows, 1)] == means
    assert [row["weekday"] for row in analyst.answer][::6] == ["Monday", "Sunday"]


@BOTH
def test_c_grades_per_year_since_2014(ask, direct):
    analyst = ask("restaurants")
    analyst.where("grades.grade", "is", "C")
    analyst.where("grades.date", "is at least", QDate(2014, 1, 1))
    analyst.group("grades.date", "Year")
    year = {"$year": "$grades.date"}
    match = {"$match": {"grades.grade": "C", "$expr": {"$gte": [year, 2014]}}}
    assert analyst.rows == grouped(direct.restaurants, year, {"$unwind": "$grades"}, match)
    assert analyst.answer == [{"year": 2014, "count": 98}]


def test_the_share_of_the_commonest_categories_of_books(ask, direct):
    analyst = ask("books")
    analyst.group("categories")
    analyst.measure("Share of total")
    analyst.top(5)
    unwind = {"$unwind": "$categories"}
    one = 100 / len(list(direct.books.aggregate([unwind])))
    assert analyst.rows == grouped(
        direct.books, "$categories", unwind, by="n", top=5, n={"$sum": one}
    )
    empty = direct.books.count_documents({"categories": []})
    assert f"Left out: {empty} documents with nothing in categories." in analyst.notices


def test_the_median_length_and_mean_number_of_authors_by_year(ask, direct):
    analyst = ask("books")
    analyst.group("publishedDate", "Year")
    analyst.measure("Median", "pageCount")
    analyst.measure("Mean", "size(authors)", also=True)
    group = {"_id": {"$year": "$publishedDate"}, "pages": {"$push": "$pageCount"}}
    group["authors"] = {"$avg": {"$size": "$authors"}}
    years = direct.books.aggregate([{"$group": group}, {"$sort": {"_id": 1}}])
    assert analyst.rows == [[row["_id"], median(row["pages"]), row["authors"]] for row in years]


def test_the_languages_of_the_most_countries(ask, direct):
    analyst = ask("countries")
    analyst.group("languages", "Field values")
    analyst.top(5)
    entries = {"$set": {"each": {"$objectToArray": "$languages"}}}, {"$unwind": "$each"}
    assert analyst.rows == grouped(direct.countries, "$each.v", *entries, by="n", top=5)


def test_how_often_a_regions_countries_are_landlocked(ask, direct):
    analyst = ask("countries")
    analyst.group("region")
    analyst.measure("Mean", "landlocked")
    analyst.push("Read as 1 and 0")
    assert analyst.rows == grouped(
        direct.countries, "$region", n={"$avg": {"$toInt": "$landlocked"}}
    )


def test_the_regions_that_europe_borders(ask, direct):
    analyst = ask("countries")
    analyst.where("region", "is", "Europe")
    join = analyst.join("countries")
    pick(join.local, "borders")
    pick(join.foreign, "cca3")
    analyst.wait()
    analyst.group("countries.region")
    europe = {"$match": {"region": "Europe"}}, {"$unwind": "$borders"}
    stages = *europe, *lookup("countries", "borders", "cca3")
    assert analyst.rows == grouped(direct.countries, "$far.region", *stages)


def test_the_largest_city_of_each_state(ask, direct):
    analyst = ask("zips")
    analyst.measure("Sum", "pop")
    analyst.group("state")
    analyst.group("city")
    analyst.top(1)
    click(analyst.form.arrangement.within)
    cities = {"$group": {"_id": {"state": "$state", "city": "$city"}, "pop": {"$sum": "$pop"}}}
    first = {"city": {"$first": "$_id.city"}, "pop": {"$first": "$pop"}}
    assert analyst.rows == grouped(
        direct.zips, "$_id.state", cities, {"$sort": {"pop": -1}}, **first
    )


def test_how_far_north_each_state_reaches(ask, direct):
    analyst = ask("zips")
    analyst.group("state")
    analyst.measure("Maximum", "loc (last)")
    assert analyst.rows == grouped(direct.zips, "$state", n={"$max": {"$last": "$loc"}})


def test_revenue_by_month(ask, direct):
    analyst = ask("orders")
    analyst.group("at")
    analyst.measure("Sum", "item.quantity")
    analyst.combine("Times", "item.price")
    month = {"$dateToString": {"date": "$at", "format": "%Y-%m"}}
    revenue = {"$sum": {"$multiply": ["$item.quantity", "$item.price"]}}
    assert analyst.rows == grouped(direct.orders, month, n=revenue)


def test_distinct_visitors_on_saturdays_by_page(ask, direct):
    analyst = ask("visits")
    analyst.group("page")
    analyst.group("at", "Weekday")
    analyst.measure("Distinct count", "visitor")
    analyst.keep("weekday", "Saturday")
    saturday = {"$match": {"$expr": {"$eq": [{"$dayOfWeek": "$at"}, 7]}}}
    pairs = {"$group": {"_id": {"page": "$page", "visitor": "$visitor"}}}
    expected = grouped(direct.visits, "$_id.page", saturday, pairs)
    assert [[page, count] for page, _, count in analyst.rows] == expected


def test_students_per_range_of_scores(ask, direct):
    analyst = ask("student_scores")
    analyst.group("score", "Ranges")
    width = int(analyst.form.keys.rows[0].bounds.text())
    buckets = {"$bucket": {"groupBy": "$score", "boundaries": list(range(0, 200, width))}}
    assert analyst.rows == [
        [f"{row['_id']} to under {row['_id'] + width}", row["count"]]
        for row in direct.student_scores.aggregate([buckets])
    ]
