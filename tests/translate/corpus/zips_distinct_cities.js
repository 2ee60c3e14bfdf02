// How many differently named cities has each state?
var mapCities = function () {
  emit(this.state, { cities: [this.city] });
};
var reduceCities = function (state, values) {
  var cities = [];
  values.forEach(function (value) {
    value.cities.forEach(function (city) {
      if (cities.indexOf(city) === -1) cities.push(city);
    });
  });
  return { cities: cities };
};
var countCities = function (state, value) {
  return value.cities.length;
};
db.zips.mapReduce(mapCities, reduceCities, { finalize: countCities, out: { inline: 1 } });
