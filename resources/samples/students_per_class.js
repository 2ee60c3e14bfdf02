var map = function () {
  // Runs once for each document, which is `this`.
  emit(this.class, 1);
};

var reduce = function (key, values) {
  // Runs once for each key, with all its values.
  return Array.sum(values);
};

db.student_scores.mapReduce(map, reduce, {out: {inline: 1}});
