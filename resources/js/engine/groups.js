// What emit collects: for each key, a group that holds its values in the order they came.

let keyGroups = []; // Parallel to `keyTexts`, until they are sorted.
let pieceLength = 0; // How many of a key's values are handed over at once.
let hasMorePieces = false;
let mostPieces = 0; // Of any key.

// A key's group is the list of its values, unless a plan has a collector with smaller ones.
let collector = { emit, newGroup: () => [], valuesIn: (group) => group, clear() {} };

function emit(key, value) {
  if (arguments.length !== 2 || --currentCall.emitsLeft < 0) throw emitError(arguments.length);
  const values = byPrimitive.get(key) ?? groupOf(key);
  values.push(typeof value === "number" ? value : snapshot(value, 0));
}

/** A collector whose group is a list of tokens, with its `earlier` pieces if it has grown long. */
const packingCollector = (isRanked) => ({
  emit(key, value) {
    if (--currentCall.emitsLeft < 0) throw emitError(2);
    const tokens = byPrimitive.get(key) ?? groupOf(key);
    if (tokens.length > pieceLength) endPiece(tokens);
    const length = tokens.length;
    try {
      if (isRanked) tokens.push(rankOfDocument());
      pack(value, tokens, 0);
    } catch (error) {
      tokens.length = length; // Map may catch this, and go on.
      throw error;
    }
  },
  newGroup: () => [],
  valuesIn: (tokens) => [...(tokens.earlier ?? []), tokens].reduce((values, piece) => unpackInto(values, piece), []),
  pieceOf(tokens, number) {
    hasMorePieces = tokens.earlier !== undefined && number < tokens.earlier.length;
    return hasMorePieces ? tokens.earlier[number] : tokens;
  },
  clear() {},
});

/** For ranked values of which reduce can see only the first and the last. The others are still checked. */
function endsCollector() {
  const packing = packingCollector(true);
  const dropped = [];

  /** Where the current document's value goes. Tokens begin with their rank. */
  function tokensAtEnd(ends) {
    const rank = rankOfDocument();
    if (ends.first.length === 0) return ends.first;
    if (rank < ends.first[0]) {
      if (ends.last.length === 0) ends.last = ends.first;
      return (ends.first = []);
    }
    const tokens = rank < ends.last[0] ? dropped : ends.last;
    tokens.length = 0;
    return tokens;
  }

  return {
    emit(key, value) {
      foundKey.group = tokensAtEnd(byPrimitive.get(key) ?? groupOf(key));
      packing.emit(foundKey, value);
    },
    merging: () => "group = tokensAtEnd(group);",
    parts: { tokensAtEnd },
    newGroup: () => ({ first: [], last: [] }),
    pieceOf: ({ first, last }, number) => packing.pieceOf(first.concat(last), number),
    clear() {},
  };
}

function endPiece(tokens) {
  const count = (tokens.earlier ??= []).push(tokens.slice());
  if (count > mostPieces) mostPieces = count;
  tokens.length = 0;
}

/** Whether one key may have over a tenth of the values, which tend to be of three tokens or so. */
entryPoints.hasDominantKey = () => mostPieces * pieceLength > 0.3 * emitCount;

entryPoints.compileJob = (sourcesText, foldText, skips, packs, isRanked, keepsEnds, length) => {
  const fold = parseJson(foldText);
  pieceLength = length;
  if (fold) collector = foldingCollector(fold);
  else if (keepsEnds) collector = endsCollector();
  else if (packs) collector = packingCollector(isRanked);
  entryPoints.compileStages(sourcesText, skips);
  provide(globalThis, { emit: collector.emit });
};

function addGroup() {
  const group = collector.newGroup();
  keyGroups.push(group);
  return group;
}

/** `orderText` lists the groups by key. */
entryPoints.sortGroups = (orderText) => {
  const [unsorted, sorted] = [keyGroups, parseJson(orderText)];
  for (let i = 0; i < sorted.length; i++) sorted[i] = unsorted[sorted[i]];
  keyGroups = sorted;
};

function packedPieceOf(group, number) {
  const values = collector.valuesIn(group);
  const end = (number + 1) * pieceLength;
  hasMorePieces = values.length > end;
  return packAll(values.length > pieceLength ? values.slice(end - pieceLength, end) : values);
}

/** A line of tokens for each of the next keys. One with many values comes alone, a piece at a time. */
entryPoints.valueLines = (start, piece, most, characters) => {
  const lines = [];
  const pieceOf = collector.pieceOf ?? packedPieceOf;
  const end = Math.min(start + most, keyGroups.length);
  for (let i = start, size = 0; i < end && size < characters; i++) {
    const line = toJson(pieceOf(keyGroups[i], piece));
    if (size && (hasMorePieces || line.length > characters)) {
      hasMorePieces = false;
      break;
    }
    size += piece || hasMorePieces ? characters : line.length;
    lines.push(line);
  }
  return lines.join("\n");
};

entryPoints.hasMorePieces = () => hasMorePieces;

entryPoints.forgetGroups = () => {
  keyGroups = [];
  collector.clear();
};
