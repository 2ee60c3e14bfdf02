var map = function () {
  // Unique counts cannot be added up, so keep the
  // visitors themselves until finalize.
  emit(this.page, {total: 1, visitors: [this.visitor]});
};

var reduce = function (page, parts) {
  return {
    total: Array.sum(parts.map(p => p.total)),
    visitors: [...new Set(parts.flatMap(p => p.visitors))]
  };
};

var finalize = function (page, all) {
  return {total: all.total, unique: all.visitors.length};
};

db.visits.mapReduce(map, reduce, {finalize: finalize, out: {inline: 1}});
