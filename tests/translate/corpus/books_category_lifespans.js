// On which days did each category's first and last books appear?
db.books.mapReduce(
  function () {
    emit(this.categories[0] || "none", { first: this.publishedDate, last: this.publishedDate });
  },
  function (category, spans) {
    let first = spans[0].first;
    let last = spans[0].last;
    for (const span of spans) {
      if (span.first < first) first = span.first;
      if (span.last > last) last = span.last;
    }
    return { first, last };
  },
  {
    query: { publishedDate: { $exists: true } },
    finalize: (category, { first, last }) => ({
      from: first.toISOString().slice(0, 10),
      to: last.toISOString().slice(0, 10),
    }),
    out: { inline: 1 },
  },
);
