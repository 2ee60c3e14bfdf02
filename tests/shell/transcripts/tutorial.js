use school
db.students.save({_id: 1, classid: 1, age: 14, name: "Tom"})
db.students.save({_id: 2, classid: 1, age: 12, name: "Jacky"})
db.students.save({classid: 2, age: 16, name: "Lily"})
db.students.save({classid: 2, age: 9, name: "Tony"})
m = function () { emit(this.classid, 1) }
r = function (key, values) {
    var total = 0;
    values.forEach(function (value) { total += value });
    return total;
}
m
res = db.runCommand({mapreduce: "students", map: m, reduce: r, out: "sizes"})
db[res.result].find()
show collections
res = db.students.mapReduce(m, r, {out: "young", query: {classid: 1}})
res.result
res.counts
res.find()
res.drop()
db.students.mapReduce(m, r, {out: {inline: 1}})
db.system.js.save({_id: "twice", value: function (x) { return 2 * x }})
db.students.mapReduce(function () { emit(this.classid, twice(1)) }, r, "doubled").convertToSingleObject()
db.loadServerScripts()
twice(4)
