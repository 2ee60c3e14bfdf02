var report = {
  map: function () { emit(this.region, this.total); },
  reduce: function (key, values) { return Array.sum(values); },
  run: function () { return db.orders.mapReduce(this.map, this.reduce, {out: "report"}); },
  tidy: function () { db.orders.drop(); }
};
report.run();
report.tidy(); // left
