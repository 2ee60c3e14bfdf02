var map = function () {
  emit(this.class, {score: this.score, student: this._id});
};

var reduce = function (key, entries) {
  // In a tie, the lower student number wins.
  return entries.reduce(function (best, entry) {
    const lead = entry.score - best.score ||
                 best.student - entry.student;
    return lead > 0 ? entry : best;
  });
};

db.student_scores.mapReduce(map, reduce, {out: {inline: 1}});
