// Are more restaurants on streets, avenues or boulevards?
var mapper = function () {
  var parts = this.address.street.trim().split(" ");
  emit(parts[parts.length - 1].toUpperCase(), 1);
};
var reducer = function (kind, counts) {
  return counts.reduce(function (a, b) { return a + b; });
};
db.restaurants.mapReduce(mapper, reducer, { out: { merge: "street_kinds" } });
