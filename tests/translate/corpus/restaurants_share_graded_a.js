// What percentage of each borough's restaurants got an A at their last inspection?
db.runCommand({
    mapreduce : "restaurants",
    map : function() {
        if (!this.grades || this.grades.length == 0) {
            return;
        }
        emit(this.borough, { good : this.grades[0].grade == "A" ? 1 : 0, total : 1 });
    },
    reduce : function(key, vals) {
        var ret = { good : 0, total : 0 };
        for (var i = 0; i < vals.length; i++) {
            ret.good += vals[i].good;
            ret.total += vals[i].total;
        }
        return ret;
    },
    finalize : function(key, val) {
        return Math.round(1000 * val.good / val.total) / 10;
    },
    out : { inline : 1 }
});
