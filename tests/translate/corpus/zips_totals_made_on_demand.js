// How many people and zip codes has each state?
db.zips.mapReduce(
  function () { emit(this.state, { people: this.pop, zips: 1 }); },
  function (state, values) {
    var result = {};
    values.forEach(function (value) {
      if (!("people" in result)) result.people = 0;
      result.people += value.people;
      if ("zips" in result) result.zips += value.zips;
      else result.zips = value.zips;
    });
    return result;
  },
  { out: { inline: 1 } }
);
