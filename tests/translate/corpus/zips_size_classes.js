// How many zip codes are rural, suburban and urban, and how many people live in them?
db.zips.mapReduce(
  function () {
    var kind;
    if (this.pop < RURAL) {
      kind = "rural";
    } else if (this.pop < URBAN) {
      kind = "suburban";
    } else {
      kind = "urban";
    }
    emit(kind, { zips: 1, people: this.pop });
  },
  function (kind, parts) {
    var all = { zips: 0, people: 0 };
    parts.forEach(function (part) {
      all.zips += part.zips;
      all.people += part.people;
    });
    return all;
  },
  { scope: { RURAL: 2500, URBAN: 25000 }, out: { inline: 1 } }
);
