// How small is the smallest landlocked and the smallest coastal country of each hemisphere?
db.runCommand({
  mapReduce: "countries",
  query: { area: { $gt: 0 }, region: { $ne: "Antarctic" } },
  map: function () {
    emit(`${this.latlng[0] >= 0 ? "north" : "south"}, ${this.landlocked ? "inland" : "coast"}`, this.area);
  },
  reduce: function (key, areas) {
    return Math.min.apply(null, areas);
  },
  out: { inline: 1 },
});
