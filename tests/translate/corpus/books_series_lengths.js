// How long is the average book in each series?
db.books.mapReduce(
  function () {
    const { title, pageCount } = this;
    const series = /in action/i.test(title) ? "Action" : title.endsWith("Practice") ? "Practice" : "other";
    emit(series, { books: 1, pages: pageCount });
  },
  function (series, values) {
    return {
      books: Array.sum(values.map((v) => v.books)),
      pages: Array.sum(values.map((v) => v.pages)),
    };
  },
  { finalize: (series, v) => ({ ...v, average: v.pages / v.books }), out: { inline: 1 } },
);
