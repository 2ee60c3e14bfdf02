db.orders.distinct("region").sort().forEach(function (region) {
  db.orders.mapReduce(function () { emit({region: this.region, day: this.day}, 1); }, function (key, values) { return Array.sum(values); },
    {query: {region: region}, out: {merge: "visits"}});
});
db.visits.createIndex({value: 1}); // left
