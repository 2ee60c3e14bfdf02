// How many people live in each cell of a two-degree grid?
const CELL = 2;

db.zips.mapReduce(
  function () {
    const lon = Math.floor(this.loc[0] / CELL) * CELL;
    const lat = Math.floor(this.loc[1] / CELL) * CELL;
    emit({ lon, lat }, this.pop);
  },
  (cell, people) => people.reduce((sum, n) => sum + n, 0),
  { query: { pop: { $gt: 0 } }, scope: { CELL }, out: { inline: 1 } },
);
