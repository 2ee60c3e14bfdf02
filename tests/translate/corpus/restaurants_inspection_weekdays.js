// On which days of the week do inspectors call?
db.restaurants.mapReduce(
  function () {
    this.grades.forEach((grade) => emit(DAYS[grade.date.getUTCDay()], 1));
  },
  (day, visits) => Array.sum(visits),
  { scope: { DAYS: ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"] }, out: { inline: 1 } },
);
