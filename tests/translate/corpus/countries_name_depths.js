// How many names lie at each depth of nesting, however deep it goes?
db.countries.mapReduce(
  function () {
    (function walk(node, depth) {
      if (typeof node === "string") emit(depth, 1);
      else if (node && typeof node === "object") Object.values(node).forEach((child) => walk(child, depth + 1));
    })({ name: this.name, demonyms: this.demonyms, capital: this.capital }, 0);
  },
  (depth, counts) => Array.sum(counts),
  { out: { inline: 1 } },
);
