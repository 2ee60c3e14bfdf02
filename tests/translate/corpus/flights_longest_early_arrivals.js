// Among the 200 longest flights that came early, how many minutes were saved from each origin?
db.runCommand({
  mapReduce: "flights",
  map: function () { emit(this.origin, Math.abs(this.delay)); },
  reduce: function (origin, minutes) { return Array.sum(minutes); },
  finalize: function (origin, minutes) {
    if (minutes < 60) return { hours: 0, minutes: minutes };
    return { hours: Math.floor(minutes / 60), minutes: minutes % 60 };
  },
  query: { delay: { $lt: 0 } },
  sort: { distance: -1, date: 1, origin: 1, delay: 1 },
  limit: 200,
  out: { inline: 1 }
});
