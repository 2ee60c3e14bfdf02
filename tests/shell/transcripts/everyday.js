use shop
db
db.items
db.items.insert({_id: 1, name: "pen", tags: ["a", "b"], size: {w: 1.5, h: 2}, none: {}, empty: []})
db.items.insert([{_id: 2, name: "ink", qty: NumberInt(3)}, {_id: 3, name: "pad", qty: NumberLong(7)}])
db.items.insertOne({_id: 4, name: "cap", at: ISODate("2020-01-02T03:04:05Z")})
db.items.insertMany([{_id: 5, price: NumberDecimal("1.10")}, {_id: 6, name: null}])
db.items.find()
db.items.find().pretty()
db.items.findOne()
db.items.findOne({_id: 99})
db.items.find({}, {name: 1}).sort({_id: -1}).skip(1).limit(2)
db.items.find().limit(2).toArray()
db.items.find().map(function (d) { return d._id })
db.items.find({_id: {$lt: 3}}).forEach(printjson)
db.items.find().limit(2).count()
db.items.find().limit(2).size()
db.items.find()[1]
db.items.find().length()
db.items.find("this._id > 5")
db.items.count({name: /^p/})
db.items.countDocuments({})
db.items.distinct("tags")
db.items.update({_id: 1}, {$set: {qty: 1}})
db.items.update({_id: 7}, {$set: {qty: 1}}, true)
db.items.update({}, {$set: {seen: true}}, {multi: true})
db.items.updateOne({_id: 8}, {$set: {qty: 2}}, {upsert: true})
db.items.updateMany({qty: 1}, {$inc: {qty: 1}})
db.items.replaceOne({_id: 8}, {name: "new"})
db.items.findAndModify({query: {_id: 8}, update: {$set: {qty: 5}}, new: true})
db.items.findOneAndUpdate({_id: 8}, {$inc: {qty: 1}}, {returnNewDocument: true})
db.items.findOneAndDelete({_id: 8})
var ink = db.items.findOne({_id: 2})
ink.qty += 1
ink.extra = 1.5
db.items.save(ink)
db.items.count({qty: {$type: "int"}, extra: {$type: "double"}})
db.items.aggregate([{$group: {_id: null, n: {$sum: 1}}}])
db.items.aggregate({$match: {_id: 2}}, {$project: {name: 1}}).toArray()
db.items.bulkWrite([{insertOne: {document: {_id: 9}}}, {deleteOne: {filter: {_id: 9}}}])
var bulk = db.items.initializeOrderedBulkOp()
bulk.insert({_id: 10})
bulk.find({_id: 11}).upsert().updateOne({$set: {a: 1}})
bulk.execute()
db.items.insert({_id: 1}).getWriteError().code
try { db.items.insertOne({_id: 1}) } catch (e) { print(e.code) }
db.items.ensureIndex({name: 1}).ok
db.items.getIndexKeys()
db.items.dropIndex("name_1").ok
db.items.remove({_id: 7})
db.items.deleteOne({_id: 6})
db.items.deleteMany({_id: {$gt: 3}})
for (var i = 0; i < 25; i++) db.many.insert({_id: i})
db.many.find()
it
it
db.many.renameCollection("lots")
db.getCollectionNames()
db.getSiblingDB("elsewhere").lots.count()
db.lots.drop()
db.lots.drop()
db.createCollection("made")
show tables
let a = 1
const b = [a, "two", {c: null}]
b
a + 0.5; "text"
null
undefined
print("a", 1, true)
print(db.items.insert({_id: 20}))
printjson(db.items.insert({_id: 21}))
printjson({a: {b: [1, {c: 2}]}})
tojson("x")
x = {}
new Date(0)
ObjectId("0123456789abcdef01234567")
NumberLong("9007199254740993")
function f(x) { return x }
f
