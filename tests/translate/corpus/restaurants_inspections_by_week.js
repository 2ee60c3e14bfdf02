// How many inspections were made in each week since a date, in New York's time?
var SINCE = ISODate("2014-06-01T00:00:00Z");
var BOROUGH = "Manhattan";
var OFFSET_HOURS = -5;
db.restaurants.mapReduce(
  function () {
    this.grades.forEach(function (g) {
      if (g.date < since) return;
      var week = new Date(g.date);
      week.setTime(week.getTime() + offset * 3600000);
      week.setDate(week.getDate() - week.getDay());
      week.setHours(0, 0, 0, 0);
      emit(week, 1);
    });
  },
  function (week, counts) { return Array.sum(counts); },
  { query: { borough: BOROUGH }, scope: { since: SINCE, offset: OFFSET_HOURS }, out: { inline: 1 } }
);
