function commandFor(name) {
  return {mapReduce: name, map: function () { emit(this.region, this.total); }, reduce: function (key, values) { return Array.sum(values); }, out: name + "_totals"};
}
db.runCommand(commandFor("orders"));
print(db.orders_totals.findOne().value); // left
db.runCommand({drop: "orders"}); // left
