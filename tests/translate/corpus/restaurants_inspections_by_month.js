// How many inspections took place in each month?
db.restaurants.mapReduce(
  function () {
    for (var idx = 0; idx < this.grades.length; idx++) {
      var when = this.grades[idx].date;
      emit({ year: when.getFullYear(), month: when.getMonth() + 1 }, 1);
    }
  },
  function (month, counts) {
    return Array.sum(counts);
  },
  { out: { inline: 1 } }
);
