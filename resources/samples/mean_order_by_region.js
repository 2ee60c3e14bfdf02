var map = function () {
  // Means cannot be added up, so carry their parts.
  emit(this.region, {orders: 1, revenue: this.total});
};

var reduce = function (region, parts) {
  return {
    orders: Array.sum(parts.map(p => p.orders)),
    revenue: Array.sum(parts.map(p => p.revenue))
  };
};

var finalize = function (region, sum) {
  const mean = sum.revenue / sum.orders;
  return {...sum, mean: Math.round(mean * 100) / 100};
};

db.orders.mapReduce(map, reduce, {
  query: {status: "paid"},
  finalize: finalize,
  out: {inline: 1}
});
