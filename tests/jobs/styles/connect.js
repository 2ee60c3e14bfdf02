#!/usr/bin/env mongo
var shop = connect("localhost:27017/test");
var reply = shop.orders.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, "by_region");
shop[reply.result].find().forEach(function (row) { print(row._id, row.value); }); // left
