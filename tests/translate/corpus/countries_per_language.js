// In how many countries is each language official?
db.countries.mapReduce(
  function () {
    for (var code in this.languages) {
      emit(this.languages[code], 1);
    }
  },
  function (language, counts) {
    var total = 0;
    for (var i = 0; i < counts.length; i += 1) { total += counts[i]; }
    return total;
  },
  { out: { inline: 1 } }
);
