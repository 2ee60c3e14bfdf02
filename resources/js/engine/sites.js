// The functions that stand for calls of emit with literals; see core/mapreduce/emit_sites.py.
// Each takes the leaves of the key's shape, and then those of the value's.

entryPoints.makeSites = (text, isRanked) => {
  parseJson(text).forEach(([key, value], number) => new Site(`$emit${number}`, key, value, isRanked).install());
};

class Site {
  tree = newKeyTree();
  layout = null; // Of the value, once the kinds of its leaves have been seen.
  misses = 0;

  constructor(name, key, value, isRanked) {
    const variables = (letter, shape) => depthsIn(shape).map((_, i) => letter + i);
    Object.assign(this, { name, key, value, isRanked, keyLeaves: variables("k", key), leaves: variables("x", value) });
  }

  install() {
    const { name, keyLeaves, leaves, key, value } = this;
    const code = `function (${keyLeaves}, ${leaves}) {
      ${value ? "if (--currentCall.emitsLeft < 0) throw emitError(2);" : ""}
      var group = ${key ? lookupCode(keyLeaves, literalOf(key, keyLeaves)) : "byPrimitive.get(k0) ?? groupOf(k0)"};
      ${(value && collector.merging?.(value, leaves)) || ""}
      ${value ? this.#packing() : "foundKey.group = group; collector.emit(foundKey, x0);"}
    }`;
    const parts = { currentCall, emitError, byPrimitive, groupOf, groupOfAny, foundKey, collector, UNKNOWN, keyPart, addToTree };
    const more = { site: this, tree: this.tree, pieceLength, endPiece, rankOfDocument };
    provide(globalThis, { [name]: generated(code, { ...parts, ...more, ...collector.parts }) });
  }

  /** As the packing collector's emit does it. */
  #packing() {
    const { layout, leaves } = this;
    const { test, pushes } = layout ? packingCode(layout, "group", "0") : { test: "false", pushes: "" };
    return `if (group.length > pieceLength) endPiece(group);
      var length = group.length;
      try {
        ${this.isRanked ? "group.push(rankOfDocument());" : ""}
        if (${test}) { ${pushes} }
        else pack(${literalOf(this.value, leaves)}, group, 0), site.noteMiss([${leaves}]);
      } catch (error) {
        group.length = length;
        throw error;
      }`;
  }

  noteMiss(values) {
    if (++this.misses % SIGHTINGS_FOR_A_LAYOUT) return;
    const layout = widerLayout(this.layout, this.value, values.map(kindOf));
    if (layout) (this.layout = layout), this.install();
  }
}
