// When was each Brooklyn zip code last inspected?
db.restaurants.mapReduce(
  function () {
    for (const { date } of this.grades) emit(this.address.zipcode, date);
  },
  (zipcode, dates) => dates.reduce((latest, date) => (date > latest ? date : latest)),
  { query: { borough: "Brooklyn" }, out: { inline: 1 } },
);
