// The trial for state: the same documents, with lasting variables and with fresh ones for every call.

const FEWEST_STATE_DOCUMENTS = 512; // All are tried where calls leave traces.

function runOn(positions, isFresh, mayGoOn) {
  const groups = new Map();
  renew();
  const mapped = attempt(() => positions.every((at) => (mapInto(groups, at, isFresh), mayGoOn())));
  if (mapped.value) finishGroups(groups, isFresh, mayGoOn);
  return mapped.failed ? mapped : { groups };
}

/** A row that differs; null if none does; undefined if that could not be told. */
function stateGap(positions, mayGoOn, shared = runOn(positions, false, mayGoOn)) {
  const traces = findTraces();
  if (shared.failed) return undefined;
  const fresh = runOn(positions, true, mayGoOn);
  if (!mayGoOn()) return undefined;
  for (const [identity, group] of shared.groups) {
    const other = fresh.failed ? fresh : fresh.groups.get(identity)?.outcome;
    const usual = group.outcome;
    if (usual && !usual.failed && (!other || gapBetween(usual, other))) return { group, usual, other, traces };
  }
  for (const [identity, group] of fresh.groups ?? []) {
    if (!shared.groups.has(identity)) return { group, other: group.outcome, traces };
  }
  return null;
}

function stateFault(mayGoOn) {
  const total = inputTexts.length;
  const most = keepsState ? total : Math.min(total, FEWEST_STATE_DOCUMENTS);
  for (let count = 8; tried.fresh < most; count *= 8) {
    let positions = span(0, Math.min(count, most));
    const isAll = positions.length === total;
    let gap = stateGap(positions, mayGoOn, isAll && !mappedAgain ? { groups: inputGroups } : undefined);
    if (gap === undefined && !mayGoOn()) return null;
    tried.fresh = positions.length;
    if (!gap) continue;
    const mayShrink = shrinking();
    const stillShows = (fewer) => {
      const found = stateGap(fewer, mayShrink);
      if (found) [gap, positions] = [found, fewer];
      return found;
    };
    if (positions.length > 64) stillShows([...new Set(gap.group.sources)]);
    fewest(positions, stillShows, mayShrink);
    const documents = listed(positions, (at) => shown(load(inputTexts[at], false)));
    const { group, usual, other, traces } = gap;
    return { kind: "state", ...named(group), documents, traces, ...contrast(usual, other) };
  }
  return null;
}
