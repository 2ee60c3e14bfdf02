// How many people live in places named for a point of the compass?
db.zips.mapReduce(
  function () {
    const words = this.city.split(" ");
    if (words.length < 2 || !points.includes(words[0])) return;
    emit(words[0].toLowerCase(), this.pop);
  },
  function (point, populations) {
    let people = 0;
    for (const population of populations) people += population;
    return people;
  },
  { scope: { points: ["NORTH", "SOUTH", "EAST", "WEST"] }, out: "compass_places" },
);
