// How many restaurants are on numbered streets, by where the number starts?
db.restaurants.mapReduce(
  function () {
    var at = this.address.street.search(/\d/);
    if (at != -1) emit(this.address.street.substring(0, at).trim() || "(none)", 1);
  },
  function (prefix, counts) { return Array.sum(counts); },
  { out: { inline: 1 } }
);
