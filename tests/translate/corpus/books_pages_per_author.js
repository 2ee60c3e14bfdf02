// How many pages has each author written, sharing a book equally among its authors?
db.books.mapReduce(
  function () {
    var book = this;
    book.authors.forEach(function (author) {
      if (author !== "") emit(author, book.pageCount / book.authors.length);
    });
  },
  function (author, pages) {
    var total = 0;
    pages.forEach(function (n) { total = total + n; });
    return total;
  },
  { query: { pageCount: { $gt: 0 } }, out: { inline: 1 } }
);
