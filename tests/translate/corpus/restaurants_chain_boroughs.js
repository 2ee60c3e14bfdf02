// In which boroughs does each of the big chains trade?
db.restaurants.mapReduce(
  function () {
    emit(this.name, { boroughs: [this.borough] });
  },
  function (name, values) {
    return { boroughs: [...new Set(values.flatMap((value) => value.boroughs))].sort() };
  },
  { query: { name: /^(mcdonald|subway|wendy|burger king|dunkin)/i }, out: { inline: 1 } },
);
