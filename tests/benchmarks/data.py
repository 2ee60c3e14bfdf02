import itertools

from tests.benchmarks.bench import clicks


def fill(db, count):
    """Give the collection `clicks` so many documents, unless it has some."""
    if db.command({"count": "clicks"})["n"]:
        return
    stream = clicks(users=max(count // 4, 1))
    for done in range(0, count, 10_000):
        batch = list(itertools.islice(stream, min(10_000, count - done)))
        db.command({"insert": "clicks", "documents": batch})
