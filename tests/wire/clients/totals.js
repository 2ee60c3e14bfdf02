db = db.getSiblingDB("shop");
db.orders.save({region: "north", total: 2});
db.orders.insertMany([{region: "south", total: 4}, {region: "north", total: 1}]);
db.orders.update({total: 1}, {$set: {total: 3}});
db.orders.ensureIndex({region: 1});
assert.eq(db.orders.find().batchSize(2).itcount(), 3);
assert.eq(db.getCollectionNames(), ["orders"]);
assert.eq(db.orders.stats().count, 3);
shellHelper("show", "dbs");

var map = function () { emit(this.region, this.total); };
var reduce = function (key, values) { return Array.sum(values); };
var result = db.orders.mapReduce(map, reduce, {out: "totals"});
assert.eq(result.counts.input, 3);
print(JSON.stringify(result.find().toArray()));
