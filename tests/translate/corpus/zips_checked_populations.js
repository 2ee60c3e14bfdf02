// How many people has each state, with repairs for faults that this data lacks?
db.zips.mapReduce(
  function () {
    if (this.pop < 0) throw new Error("negative population in " + this._id);
    var state = this.state.length === 2 ? this.state : hex_md5(this.state);
    var people = this.pop;
    if (typeof people === "string") {
      do { people = people.replace(",", ""); } while (people.indexOf(",") >= 0);
    }
    emit(state, people);
  },
  function (state, people) { return Array.sum(people); },
  { out: { inline: 1 } }
);
