// Which box of longitudes and latitudes holds each state?
function mapCorners() {
  const [lon, lat] = this.loc;
  emit(this.state, { west: lon, east: lon, south: lat, north: lat });
}

function widen(state, boxes) {
  return boxes.reduce((a, b) => ({
    west: Math.min(a.west, b.west),
    east: Math.max(a.east, b.east),
    south: Math.min(a.south, b.south),
    north: Math.max(a.north, b.north),
  }));
}

db.zips.mapReduce(mapCorners, widen, { out: { inline: 1 } });
