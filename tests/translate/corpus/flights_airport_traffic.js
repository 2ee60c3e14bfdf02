// How many flights leave and reach each airport?
function m() {
    emit(this.origin, {departures: 1, arrivals: 0});
    emit(this.destination, {departures: 0, arrivals: 1});
}
function r(airport, values) {
    var result = {departures: 0, arrivals: 0};
    values.forEach(function(value) {
        result.departures += value.departures;
        result.arrivals += value.arrivals;
    });
    return result;
}
function f(airport, value) {
    value.total = value.departures + value.arrivals;
    return value;
}
db.flights.mapReduce(m, r, {finalize: f, out: "traffic"});
