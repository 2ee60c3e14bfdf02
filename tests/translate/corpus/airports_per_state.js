// How many airports has each state?
db.airports.mapReduce(function(){emit(this.state,1)},function(k,v){return Array.sum(v)},{query:{country:"USA"},out:{inline:1}})
