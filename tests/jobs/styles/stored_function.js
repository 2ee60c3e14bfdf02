db.system.js.save({_id: "band", value: function (n) { return n < 10 ? "small" : "large"; }});
var orders = db.orders, options = {out: {inline: true}};
if (typeof ONLY !== "undefined") options.query = {region: ONLY};
printjson(orders.mapReduce(function () { emit(band(this.total), 1); }, function (key, values) { return Array.sum(values); }, options).results);
