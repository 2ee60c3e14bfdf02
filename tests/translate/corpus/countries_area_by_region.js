// How much land has each region and subregion?
db.countries.mapReduce(
  "function () { if (this.area > 0) emit(this.region + ' / ' + (this.subregion || 'none'), this.area); }",
  "function (key, areas) { return Array.sum(areas); }",
  { out: { inline: 1 } }
);
