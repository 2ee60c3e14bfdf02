// How many zip codes begin with each digit?
m = function() { emit(this._id.charAt(0), 1); }
r = function(k, vals) {
    var sum = 0;
    for (var i in vals) sum += vals[i];
    return sum;
}
res = db.zips.mapReduce(m, r);
