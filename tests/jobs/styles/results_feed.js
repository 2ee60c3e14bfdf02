var all = db.orders.mapReduce(function () { emit(0, this.total); }, function (key, values) { return Array.sum(values); }, {out: {inline: 1}});
var mean = all.results[0].value / all.counts.input;
db.orders.mapReduce(function () { emit(this.total > mean ? "above" : "below", 1); }, function (key, values) { return Array.sum(values); },
  {scope: {mean: mean}, out: {inline: 1}})
  .find().forEach(function (row) { print(row._id, row.value); }); // left
