// What are the three worst delays from each airport?
db.flights.mapReduce(
  function () { emit(this.origin, { worst: [this.delay] }); },
  function (origin, values) {
    var all = [];
    for (var i = 0; i < values.length; i++) all = all.concat(values[i].worst);
    all.sort(function (a, b) { return b - a; });
    all.splice(3);
    return { worst: all };
  },
  { out: { inline: 1 } }
);
