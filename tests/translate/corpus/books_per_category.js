// How many books are in each category?
map = function() {
    if (!this.categories) {
        return;
    }
    for (index in this.categories) {
        emit(this.categories[index], 1);
    }
}

reduce = function(previous, current) {
    var count = 0;
    for (index in current) {
        count += current[index];
    }
    return count;
}

result = db.runCommand({"mapreduce" : "books", "map" : map, "reduce" : reduce, "out" : "categories"})
