var first = db.orders.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, "regions");
var best = first.find().sort({value: -1}).limit(1).next()._id;
first.drop();
db.orders.mapReduce(function () { emit(this.day, this.total); }, function (key, values) { return Array.sum(values); }, {query: {region: best}, out: "best"});
