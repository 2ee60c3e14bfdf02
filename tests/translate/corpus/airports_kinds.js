// How many airports are international, regional or municipal, going by their names?
db.airports.mapReduce(
  function () {
    var name = this.name.toLowerCase();
    ["international", "regional", "municipal"].forEach(function (kind) {
      if (name.indexOf(kind) != -1) {
        emit(kind, 1);
      }
    });
  },
  function (kind, counts) {
    var total = 0, i = counts.length;
    while (i--) total += counts[i];
    return total;
  },
  { out: { inline: 1 } }
);
