// How many countries are independent, dependent or disputed, and how many of those are in the UN?
var mapFunction = function() {
   var value = { count: 1, members: 0 };
   if (this.unMember) value.members = 1;
   emit(this.independent, value);
};
var reduceFunction = function(independent, objects) {
   reduced = { count: 0, members: 0 };
   for (var idx = 0; idx < objects.length; idx++) {
      reduced.count += objects[idx].count;
      reduced.members += objects[idx].members;
   }
   return reduced;
};
db.countries.mapReduce(mapFunction, reduceFunction, { out: { merge: "independence" } });
