// How many books has each author, listed by surname?
db.books.mapReduce(
  function () {
    for (var i = 0; i < this.authors.length; i++) {
      var name = this.authors[i].replace(/^(.+) (\S+)$/, "$2, $1");
      if (name) emit(name.replace(/\b[a-z]/g, function (c) { return c.toUpperCase(); }), 1);
    }
  },
  function (name, counts) { return Array.sum(counts); },
  { out: { inline: 1 } }
);
