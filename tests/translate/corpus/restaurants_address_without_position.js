// What is the first address in each zip code, without its position?
db.restaurants.mapReduce(
  function () {
    var address = this.address, zip = address.zipcode;
    delete address.coord;
    delete address.zipcode;
    emit(zip, address);
  },
  function (zip, addresses) { return addresses[0]; },
  { out: { inline: 1 } }
);
