// How many of each grade did each borough get in each year?
db.restaurants.mapReduce(
  function () {
    var years = {};
    this.grades.forEach(function (g) {
      var year = "y" + g.date.getFullYear();
      if (!years[year]) years[year] = {};
      years[year][g.grade] = (years[year][g.grade] || 0) + 1;
    });
    emit(this.borough, years);
  },
  function (borough, values) {
    var all = {};
    for (var i = 0; i < values.length; i++) {
      for (var year in values[i]) {
        if (!(year in all)) all[year] = {};
        for (var grade in values[i][year]) {
          if (grade in all[year]) all[year][grade] += values[i][year][grade];
          else all[year][grade] = values[i][year][grade];
        }
      }
    }
    return all;
  },
  { out: { inline: 1 } }
);
