// How often is each route flown, with the route as JSON text?
db.flights.mapReduce(
  function () {
    emit(JSON.stringify({ from: this.origin, to: this.destination, long: this.distance > 1000 }), 1);
  },
  function (route, counts) { return Array.sum(counts); },
  { out: { inline: 1 } }
);
