// How many failed inspections has each cuisine, and how many are there in all?
db.restaurants.mapReduce(
  function () {
    const failed = this.grades.filter((g) => g.score >= failAt).length;
    if (failed > 0) {
      emit(this.cuisine, failed);
      emit("(all)", failed);
    }
  },
  (cuisine, counts) => counts.reduce((a, b) => a + b, 0),
  { scope: { failAt: 28 }, out: { inline: 1 } },
);
