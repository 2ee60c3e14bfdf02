if (db.orders.count() === 0) {
  print("nothing to do");
  quit(1);
}
try {
  db.orders.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, {sort: {_id: -1}, limit: 3, out: "newest"});
  quit(0); // left
} catch (error) {
  db.log.insert({_id: "failed"});
  quit(1);
}
