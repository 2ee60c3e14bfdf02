<?php
$manager = new MongoDB\Driver\Manager($argv[1]);

$orders = new MongoDB\Driver\BulkWrite();
$orders->insert(["region" => "north", "total" => 2]);
$orders->insert(["region" => "south", "total" => 4]);
$orders->insert(["region" => "north", "total" => 3]);
$manager->executeBulkWrite("shop.orders", $orders);

$map = "function () { emit(this.region, this.total); }";
$reduce = "function (key, values) { return Array.sum(values); }";
$reply = $manager->executeCommand("shop", new MongoDB\Driver\Command([
    "mapreduce" => "orders",
    "map" => new MongoDB\BSON\Javascript($map),
    "reduce" => new MongoDB\BSON\Javascript($reduce),
]))->toArray()[0];

$rows = $manager->executeQuery("shop.$reply->result", new MongoDB\Driver\Query([]));
echo json_encode($rows->toArray()), "\n";
