// How large is each country's largest neighbour?
db.countries.mapReduce(
  function () {
    for (const neighbour of this.borders) emit(neighbour, this.area);
  },
  (country, areas) => Math.max(...areas),
  { out: { inline: 1 } },
);
