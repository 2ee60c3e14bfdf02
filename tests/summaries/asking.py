"""Asks a summary as the window does, without the window."""

from mapfold import Watch
from mapfold.core.insight.schema.description import describe
from mapfold.core.summaries.answer import Answer
from mapfold.core.summaries.census import take_census
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.conditions import query_notices
from mapfold.core.summaries.fields import Fields, fitted
from mapfold.core.summaries.notices import census_notices


def fill(database, documents, name="c"):
    numbered = [{"_id": number, **document} for number, document in enumerate(documents)]
    database.command({"insert": name, "documents": numbered})


def sample(database, name):
    schema = describe(database, name, Watch())
    return {field.path: field for field in (*schema.fields, *schema.aliased)}


class Question:
    def __init__(self, database, summary=None, **choices):
        summary = summary or Summary("c", **{n: _frozen(each) for n, each in choices.items()})
        joined = {join: sample(database, join.collection) for join in summary.joins}
        self.database = database
        self.fields = Fields(sample(database, summary.collection), joined)
        self.summary = fitted(summary, self.fields)
        self.answer = Answer(database, self.summary, Watch())
        self.documents = list(self.answer.documents(None, Watch()))
        self.rows = [tuple(row.values()) for row in self.documents]

    @property
    def census(self):
        return take_census(self.database, self.summary, Watch())

    @property
    def notices(self):
        counted = census_notices(self.summary, self.fields, self.census)
        return {n.text: n.remedies for n in (*query_notices(self.summary, self.fields), *counted)}

    def after(self, caption):
        [summary] = [each[caption] for each in self.notices.values() if caption in each]
        return Question(self.database, summary)

    def behind(self, row, *column):
        source = self.answer.behind(self.documents[row], column)
        return [document["_id"] for document in source.documents(None, Watch())]


def _frozen(choice):
    return tuple(choice) if type(choice) is list else choice
