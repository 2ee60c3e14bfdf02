// At which hours do flights leave each airport?
db.flights.mapReduce(
  function () {
    var hours = [];
    for (var h = 0; h < 24; h++) hours[h] = 0;
    hours[parseInt(this.date.substr(11, 2), 10)] = 1;
    emit(this.origin, { hours: hours });
  },
  function (origin, values) {
    var result = { hours: new Array(24).fill(0) };
    values.forEach(function (value) {
      for (var h = 0; h < 24; h++) result.hours[h] += value.hours[h];
    });
    return result;
  },
  { out: { inline: 1 } }
);
