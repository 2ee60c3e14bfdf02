var map = function () {
  // Unique counts cannot be added up, so keep the
  // visitors themselves.
  emit(this.page, {total: 1, visitors: [this.visitor]});
};

var reduce = function (page, parts) {
  return {
    total: Array.sum(parts.map(p => p.total)),
    visitors: [...new Set(parts.flatMap(p => p.visitors))]
  };
};

var finalize = function (page, all) {
  // With "Reduce into", reduce gets this row back, so
  // it must keep the visitors. Sorted, they do not
  // depend on the order of the input.
  return {
    total: all.total,
    unique: all.visitors.length,
    visitors: all.visitors.sort()
  };
};

db.visits.mapReduce(map, reduce, {finalize: finalize, out: {inline: 1}});
