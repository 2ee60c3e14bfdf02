load("lib/sums.js");
db.orders.mapReduce(function () { emit(this.day, 1); }, addUp, OUT);
