db.orders.mapReduce(function () { emit(this._id, this.total); }, function (key, values) { return Array.sum(values); }, "level0");
var level = 0, reply;
do {
  reply = db["level" + level].mapReduce(function () { emit(Math.floor(this._id / 2), this.value); },
    function (key, values) { return Array.sum(values); }, "level" + ++level);
} while (reply.counts.output > 1);
print(level); // left
