// How many destinations does each airport serve?
db.flights.mapReduce(
  function () {
    emit(this.origin, { to: [this.destination] });
  },
  function (origin, values) {
    var seen = {};
    for (var i = 0; i < values.length; i++) {
      for (var j = 0; j < values[i].to.length; j++) {
        seen[values[i].to[j]] = true;
      }
    }
    return { to: Object.keys(seen) };
  },
  { finalize: function (origin, value) { return value.to.length; }, out: { inline: 1 } }
);
