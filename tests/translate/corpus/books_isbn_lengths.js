// How long are the ISBNs, counting a missing one as empty?
db.books.mapReduce(
  function () {
    emit({ status: this.status, length: this.isbn?.length ?? 0 }, 1);
  },
  (_, ones) => ones.reduce((n, one) => n + one, 0),
  { out: { inline: 1 } },
);
