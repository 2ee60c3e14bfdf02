main();
print("after"); // left

function main() {
  prepare();
  summarise();
  db.orders.remove({}); // left
}
function prepare() { db.orders.update({}, {$mul: {total: 2}}, {multi: true}); }
function summarise() {
  db.orders.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, {out: "doubled"});
  print("summarised"); // left
}
