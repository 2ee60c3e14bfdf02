load("lib/sums.js");
function regionTotals(least) {
  return db.orders.mapReduce(function () { emit(this.region, this.total); }, addUp, {query: {total: {$gte: least}}, out: "regions"});
}
