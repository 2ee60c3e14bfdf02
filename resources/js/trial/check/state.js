// The trial for state: the same documents, with lasting variables and with fresh ones for every call.

const FEWEST_STATE_DOCUMENTS = 512; // All are tried where calls leave state.

function runOn(positions, isFresh, mayGoOn) {
  const groups = new Map();
  resetState();
  const mapped = attempt(() => positions.every((at) => (mapInto(groups, at, isFresh), mayGoOn())));
  if (mapped.value) finishGroups(groups, isFresh, mayGoOn);
  return mapped.failed ? mapped : { groups };
}

/** A row that differs; null if none does; undefined if that could not be told. */
function stateMismatch(positions, mayGoOn, shared = runOn(positions, false, mayGoOn)) {
  const changed = changedNames();
  if (shared.failed) return undefined;
  const fresh = runOn(positions, true, mayGoOn);
  if (!mayGoOn()) return undefined;
  for (const [identity, group] of shared.groups) {
    const freshGroup = fresh.groups?.get(identity);
    const [usual, other] = [group.outcome, fresh.failed ? fresh : freshGroup?.outcome];
    if (!usual || usual.failed || (other && !mismatchOf(usual, other))) continue;
    return { group, freshGroup, usual, other, changed };
  }
  for (const [identity, group] of fresh.groups ?? []) {
    if (!shared.groups.has(identity)) return { group, other: group.outcome, changed };
  }
  return null;
}

/** The first document that emitted something else with fresh variables, and those that made it. */
function likelyCauses({ group, freshGroup }, positions, mayGoOn) {
  const [left, right] = [group, freshGroup ?? { values: [], sources: [] }];
  const isOdd = (i) => left.sources[i] !== right.sources[i] || difference(left.values[i], right.values[i]);
  const odd = range(0, Math.max(left.values.length, right.values.length)).find(isOdd);
  if (odd === undefined) return [...new Set(group.sources)];
  const last = Math.min(left.sources[odd] ?? Infinity, right.sources[odd] ?? Infinity);
  const emittedAfter = (earlier) => {
    const [ignored, groups] = [new Map(), new Map()];
    resetState();
    attempt(() => [...earlier, last].forEach((at) => mapInto(at === last ? groups : ignored, at, false)));
    return Array.from(groups, ([identity, { values }]) => [identity, values]);
  };
  const alone = emittedAfter([]);
  const before = positions.filter((at) => at < last);
  return [...shrinkList(before, (earlier) => difference(alone, emittedAfter(earlier)), mayGoOn), last];
}

function stateFault(mayGoOn) {
  const total = inputTexts.length;
  const most = keepsState ? total : Math.min(total, FEWEST_STATE_DOCUMENTS);
  for (let count = 8; tried.fresh < most; count *= 8) {
    let positions = range(0, Math.min(count, most));
    const isAll = positions.length === total;
    let mismatch = stateMismatch(positions, mayGoOn, isAll && !mappedAgain ? { groups: inputGroups } : undefined);
    if (mismatch === undefined && !mayGoOn()) return null;
    tried.fresh = positions.length;
    if (!mismatch) continue;
    const mayShrink = beginShrinking();
    const stillShows = (fewer) => {
      const found = stateMismatch(fewer, mayShrink);
      if (found) [mismatch, positions] = [found, fewer];
      return found;
    };
    if (positions.length > 64) stillShows(likelyCauses(mismatch, positions, mayShrink));
    shrinkList(positions, stillShows, mayShrink);
    const documents = listed(positions, (at) => shown(documentAt(at)));
    const { group, usual, other, changed } = mismatch;
    return { kind: "state", ...named(group), documents, changed, ...contrast(usual, other) };
  }
  return null;
}
