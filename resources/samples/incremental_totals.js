var map = function () {
  // Each run adds its orders to `item_totals`. Run this
  // for January, then move the query's dates on a month.
  emit(this.item.name, this.total);
};

var reduce = function (item, totals) {
  // The total stored so far is reduced with the new one.
  return Array.sum(totals);
};

db.orders.mapReduce(map, reduce, {
  query: {at: {$gte: ISODate("2025-01-01"), $lt: ISODate("2025-02-01")}},
  out: {reduce: "item_totals"}
});
