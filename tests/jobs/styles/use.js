show dbs
use archive
db.notes.drop()
db.notes.insert({_id: 1, words: ["red", "green"]})
db.notes.insert({_id: 2, words: ["red"]})
m = function () { this.words.forEach(function (word) { emit(word, 1) }) }
r = function (key, values) { return Array.sum(values); }
res = db.notes.mapReduce(m, r, {out: "word_counts"})
print(res.counts.emit) // left
db.notes.drop() // left
