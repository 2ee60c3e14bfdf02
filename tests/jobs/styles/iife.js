;(function (database) {
  var paid = database.getCollection("orders");
  paid.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, {query: {paid: true}, out: "paid"});
  database.log.insert({_id: "done"}); // left
})(db);
print("finished"); // left
