// How many airports lie in each 500 km ring around Denver?
db.airports.mapReduce(
  function () {
    const radians = (degrees) => (degrees * Math.PI) / 180;
    const north = radians(this.latitude - hub.lat);
    const east = radians(this.longitude - hub.lon) * Math.cos(radians(hub.lat));
    const km = 6371 * Math.sqrt(north ** 2 + east ** 2);
    emit(Math.ceil(km / 500) * 500, 1);
  },
  (ring, counts) => Array.sum(counts),
  { scope: { hub: { lat: 39.74, lon: -104.99 } }, out: { inline: 1 } },
);
