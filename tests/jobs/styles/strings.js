var FIELD = "day";
var map = "function () {" +
  "  emit(this." + FIELD + ", this.total);" +
  "}";
var reduce = `function (key, values) {
  return Math.max.apply(null, values);
}`;
db.orders.mapReduce(map, reduce, {finalize: "function (k, v) { return v + 0.5; }", out: {inline: 1}});
