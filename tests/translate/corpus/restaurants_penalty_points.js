// How many penalty points has each Queens zip code, kept as a running total?
function pointsOfRestaurant() {
  var points = 0;
  for (var i = 0; i < this.grades.length; i++) {
    points += this.grades[i].score || 0;
  }
  emit(this.address.zipcode, points);
}

function addUp(zipcode, points) {
  return Array.sum(points);
}

db.restaurants.mapReduce(pointsOfRestaurant, addUp, {
  query: { borough: "Queens", "grades.date": { $gte: ISODate("2014-01-01T00:00:00Z") } },
  out: { reduce: "penalty_points" }
});
