// How many kilometres were flown each day, and how many flights were late?
const options = { scope: { units: { kmPerMile: 1.609344 }, grace: 15 }, out: { inline: 1 } };

function perDay() {
  const day = this.date.substr(0, 10);
  emit(day, { km: this.distance * units.kmPerMile, late: this.delay > grace ? 1 : 0 });
}

function total(day, values) {
  const sum = { km: 0, late: 0 };
  for (const { km, late } of values) {
    sum.km += km;
    sum.late += late;
  }
  return sum;
}

db.flights.mapReduce(perDay, total, options);
