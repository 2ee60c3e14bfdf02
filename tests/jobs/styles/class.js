class Rollup {
  constructor(field) { this.field = field; }
  run() {
    db.orders.mapReduce(`function () { emit(this.${this.field}, 1); }`, function (key, values) { return Array.sum(values); }, "per_" + this.field);
  }
}
for (const field of ["day", "region"]) {
  new Rollup(field).run();
}
db.per_day.drop(); // left
