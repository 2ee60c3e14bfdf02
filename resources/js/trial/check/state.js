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
    const twin = fresh.groups?.get(identity);
    const [usual, other] = [group.outcome, fresh.failed ? fresh : twin?.outcome];
    if (!usual || usual.failed || (other && !gapBetween(usual, other))) continue;
    return { group, twin, usual, other, traces };
  }
  for (const [identity, group] of fresh.groups ?? []) {
    if (!shared.groups.has(identity)) return { group, other: group.outcome, traces };
  }
  return null;
}

/** The first document that emitted something else with fresh variables, and those that made it. */
function suspects({ group, twin }, positions, mayGoOn) {
  const [left, right] = [group, twin ?? { values: [], sources: [] }];
  const isOdd = (i) => left.sources[i] !== right.sources[i] || difference(left.values[i], right.values[i]);
  const odd = span(0, Math.max(left.values.length, right.values.length)).find(isOdd);
  if (odd === undefined) return [...new Set(group.sources)];
  const last = Math.min(left.sources[odd] ?? Infinity, right.sources[odd] ?? Infinity);
  const emittedAfter = (earlier) => {
    const [ignored, groups] = [new Map(), new Map()];
    renew();
    attempt(() => [...earlier, last].forEach((at) => mapInto(at === last ? groups : ignored, at, false)));
    return Array.from(groups, ([identity, { values }]) => [identity, values]);
  };
  const alone = emittedAfter([]);
  const before = positions.filter((at) => at < last);
  return [...fewest(before, (earlier) => difference(alone, emittedAfter(earlier)), mayGoOn), last];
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
    if (positions.length > 64) stillShows(suspects(gap, positions, mayShrink));
    fewest(positions, stillShows, mayShrink);
    const documents = listed(positions, (at) => shown(load(inputTexts[at], false)));
    const { group, usual, other, traces } = gap;
    return { kind: "state", ...named(group), documents, traces, ...contrast(usual, other) };
  }
  return null;
}
