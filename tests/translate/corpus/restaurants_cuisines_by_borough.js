// How many restaurants of each cuisine has each borough?
var map = function() {
    emit({borough: this.borough, cuisine: this.cuisine.trim()}, {count: 1});
};

var reduce = function(key, values) {
    var count = 0;
    values.forEach(function(v) {
        count += v['count'];
    });
    return {count: count};
};

db.restaurants.mapReduce(map, reduce, {out: "cuisines_by_borough"});
