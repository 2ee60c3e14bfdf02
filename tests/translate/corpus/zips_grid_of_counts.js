// How do each state's zip codes divide by size and by side of the 100th meridian?
db.zips.mapReduce(
  function () {
    emit(this.state, { cells: [{ row: this.pop > 10000 ? 1 : 0, column: this.loc[0] < -100 ? 0 : 1 }] });
  },
  function (state, values) {
    return { cells: [].concat.apply([], values.map(function (v) { return v.cells; })) };
  },
  {
    finalize: function (state, value) {
      var grid = [[0, 0], [0, 0]];
      value.cells.forEach(function (cell) { grid[cell.row][cell.column]++; });
      return grid;
    },
    out: { inline: 1 }
  }
);
