// In which regions is each currency used?
db.countries.mapReduce(
  function () {
    Object.keys(this.currencies).forEach((code) => {
      emit(code, { countries: 1, regions: [this.region] });
    });
  },
  (code, values) => {
    const regions = new Set();
    let countries = 0;
    for (const value of values) {
      countries += value.countries;
      value.regions.forEach((region) => regions.add(region));
    }
    return { countries, regions: Array.from(regions) };
  },
  {
    finalize: (code, v) => ({ countries: v.countries, regions: v.regions.sort().join(", ") }),
    out: { inline: 1 },
  },
);
