"""A script as written for pymongo 3."""

import json
import sys

from bson import Code
from pymongo import MongoClient

orders = MongoClient(sys.argv[1]).shop.orders
orders.insert([{"region": "north", "total": 2}, {"region": "south", "total": 4}])
orders.save({"region": "north", "total": 3})
orders.ensure_index("region")
assert orders.find().count() == 3

mapper = Code("function () { emit(this.region, this.total); }")
reducer = Code("function (key, values) { return Array.sum(values); }")
rows = list(orders.map_reduce(mapper, reducer, "totals").find())
assert orders.inline_map_reduce(mapper, reducer) == rows
print(json.dumps(rows))
