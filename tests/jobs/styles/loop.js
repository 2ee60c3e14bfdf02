function run() {
  db.running.drop();
  for (var day = 1; day <= 3; day++) {
    db.orders.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, {query: {day: day}, out: {reduce: "running"}});
    print(day, db.running.count());
  }
  db.orders.drop(); // left
  return db.running; // left
}
print(run().count());
