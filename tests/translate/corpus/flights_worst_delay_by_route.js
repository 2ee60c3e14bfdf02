// What is the worst delay on each long route, in either direction?
var map = function () {
  var a = this.origin, b = this.destination;
  emit(a < b ? a + "-" + b : b + "-" + a, this.delay);
};
var reduce = function (route, delays) {
  var worst = -Infinity;
  for (var i = 0; i < delays.length; i++) {
    if (delays[i] > worst) {
      worst = delays[i];
    }
  }
  return worst;
};
db.flights.mapReduce(map, reduce, { query: { distance: { $gte: 1500 } }, out: { inline: 1 } });
