async function main() {
  const days = await db.orders.distinct("day");
  await db.orders.mapReduce(function () { emit(this.region, this.total); }, function (key, values) { return Array.sum(values); }, {query: {day: Math.max(...days)}, out: "latest"});
  await db.log.insert({_id: "done"}); // left
}
main().catch(function (error) { print(error); quit(2); }); // left
