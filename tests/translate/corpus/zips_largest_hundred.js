// Which states hold the hundred most populous zip codes?
db.getCollection("zips").mapReduce(
  function () { emit(this.state, 1) },
  function (state, ones) { return Array.sum(ones) },
  { sort: { pop: -1, _id: 1 }, limit: 100, out: { inline: 1 } }
)
