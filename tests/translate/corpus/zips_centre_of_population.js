// Where is each state's centre of population?
db.runCommand({
  mapReduce: "zips",
  map: function () {
    if (!this.pop) return;
    emit(this.state, { x: this.loc[0] * this.pop, y: this.loc[1] * this.pop, weight: this.pop });
  },
  reduce: function (key, values) {
    var x = 0, y = 0, weight = 0;
    for (var i = 0, n = values.length; i < n; ++i) {
      var v = values[i];
      x += v.x;
      y += v.y;
      weight += v.weight;
    }
    return { x: x, y: y, weight: weight };
  },
  finalize: function (key, v) {
    return { lon: v.x / v.weight, lat: v.y / v.weight };
  },
  out: { replace: "state_centres" }
});
