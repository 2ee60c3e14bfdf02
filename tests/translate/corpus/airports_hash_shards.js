// How evenly would a hash of the code spread the airports over sixteen shards?
db.airports.mapReduce(
  function () {
    var hash = 2166136261;
    for (var i = 0; i < this.iata.length; i++) {
      hash = Math.imul(hash ^ this.iata.charCodeAt(i), 16777619);
    }
    emit((hash >>> 0).toString(16).slice(-1), 1);
  },
  function (shard, counts) { return Array.sum(counts); },
  { out: { inline: 1 } }
);
