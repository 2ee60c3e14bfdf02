var source = db;
db = db.getSiblingDB("reports");
source.orders.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, {out: {replace: "regions", db: db.getName()}});
db.regions.mapReduce(function () { emit("all", this.value); }, function (key, values) { return Array.sum(values); }, {out: "overall"});
