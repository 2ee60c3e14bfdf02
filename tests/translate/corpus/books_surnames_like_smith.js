// Which short surnames in S are within three edits of "Smith"?
db.books.mapReduce(
  function () {
    function distance(a, b) {
      if (!a || !b) return a.length + b.length;
      if (a[0] === b[0]) return distance(a.slice(1), b.slice(1));
      return 1 + Math.min(distance(a.slice(1), b), distance(a, b.slice(1)), distance(a.slice(1), b.slice(1)));
    }
    this.authors.forEach(function (author) {
      var surname = author.split(" ").pop();
      if (surname[0] === "S" && surname.length < 7 && distance(surname, "Smith") <= 3) emit(surname, 1);
    });
  },
  function (surname, counts) { return Array.sum(counts); },
  { out: { inline: 1 } }
);
