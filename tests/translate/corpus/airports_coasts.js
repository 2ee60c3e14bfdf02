// How far north do the airports of each coast reach?
db.airports.mapReduce(
  function () {
    let coast;
    switch (this.state) {
      case "CA":
      case "OR":
      case "WA":
        coast = "Pacific";
        break;
      case "TX":
      case "LA":
        coast = "Gulf";
        break;
      default:
        coast = "elsewhere";
    }
    emit(coast, this.latitude);
  },
  (coast, latitudes) => latitudes.reduce((a, b) => Math.max(a, b), -90),
  { out: { inline: 1 } },
);
