// How many books came out in each decade, and how many have no date?
db.books.mapReduce(
  function () {
    if (this.publishedDate === undefined) {
      emit("undated", 1);
      return;
    }
    var year = this.publishedDate.getUTCFullYear();
    emit(year - (year % 10), 1);
  },
  function (decade, counts) { return Array.sum(counts); },
  { out: { inline: 1 } }
);
