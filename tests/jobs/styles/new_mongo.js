"use strict";
var link = new Mongo();
var db = link.getDB("test");
var reply = db.orders.mapReduce(function () { emit("orders", 1); }, function (key, values) { return Array.sum(values); }, {out: {inline: 1}});
print(reply.results[0].value); // left
quit(); // left
db.orders.drop(); // left
