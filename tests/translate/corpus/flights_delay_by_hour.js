// What is the mean delay at each hour of the day?
db.flights.mapReduce(
  function () {
    const time = this.date.split(" ")[1];
    emit(parseInt(time.substring(0, 2), 10), { minutes: this.delay, flights: 1 });
  },
  (hour, values) =>
    values.reduce(
      (total, value) => {
        total.minutes += value.minutes;
        total.flights += value.flights;
        return total;
      },
      { minutes: 0, flights: 0 },
    ),
  { finalize: (hour, total) => total.minutes / total.flights, out: { inline: 1 } },
);
