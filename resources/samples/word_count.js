var map = function () {
  // `shortest` and `ignored` come from the scope below.
  const words = this.text.toLowerCase().match(/[a-z]+/g);
  for (const word of words || []) {
    if (word.length >= shortest && !ignored.includes(word))
      emit(word, 1);
  }
};

var reduce = function (word, counts) {
  return Array.sum(counts);
};

db.reviews.mapReduce(map, reduce, {
  scope: {shortest: 3, ignored: ["and", "but", "for", "the"]},
  out: {inline: 1}
});
