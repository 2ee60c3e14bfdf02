// Which words of four letters or more appear in titles, and how often?
var map = function () {
  var words = this.title.toLowerCase().split(" ");
  for (var i = words.length - 1; i >= 0; i--) {
    if (words[i].length < 4 || stop.indexOf(words[i]) >= 0) continue;
    emit(words[i], 1);
  }
};
var reduce = function (word, counts) {
  var n = 0;
  for (var i = 0; i < counts.length; i++) n += counts[i];
  return n;
};
db.books.mapReduce(map, reduce, { scope: { stop: ["with", "edition"] }, out: { inline: 1 } });
