function totalsBy(field) {
  var reply = db.orders.mapReduce(function () { emit(this[field], this.total); }, function (key, values) { return Array.sum(values); },
    {scope: {field: field}, out: "by_" + field});
  return reply.counts.output;
}
print(totalsBy("region"));
print(totalsBy("day"));
db.by_region.drop(); // left
