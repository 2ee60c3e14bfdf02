// What are the range, mean and standard deviation of the scores behind each grade?
function map() {
  this.grades.forEach(function (g) {
    if (g.score == null) return;
    emit(g.grade, { n: 1, sum: g.score, squares: g.score * g.score, min: g.score, max: g.score });
  });
}

function reduce(grade, values) {
  var a = values[0];
  for (var i = 1; i < values.length; i++) {
    var b = values[i];
    a.n += b.n;
    a.sum += b.sum;
    a.squares += b.squares;
    a.min = Math.min(a.min, b.min);
    a.max = Math.max(a.max, b.max);
  }
  return a;
}

function finalize(grade, value) {
  value.mean = value.sum / value.n;
  value.deviation = Math.sqrt(value.squares / value.n - Math.pow(value.mean, 2));
  delete value.squares;
  return value;
}

db.restaurants.mapReduce(map, reduce, { finalize: finalize, out: { inline: 1 } });
