// How many books came out in each year, where some have no date?
db.books.mapReduce(
  function () {
    var year;
    try {
      year = this.publishedDate.getFullYear();
    } catch (error) {
      year = "unknown";
    }
    emit(year, 1);
  },
  function (year, counts) { return Array.sum(counts); },
  { out: { inline: 1 } }
);
