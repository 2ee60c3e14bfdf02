var command = {mapreduce: "orders", map: function () { emit(this.region, this.total); }, reduce: function (key, values) { return Array.sum(values); }};
command.out = {inline: 1};
command.query = {total: {$gte: 5}};
var reply = db.runCommand(command);
assert(reply.ok); // left
print(reply.results.length); // left
