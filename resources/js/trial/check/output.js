// The trial for `out: {reduce}`, which gives reduce a finalized row from each of two runs.

const CUTS = [(n) => n - 1, () => 1, (n) => n >> 1];

/** The outcomes of one run and of two, if they differ. The second starts at the value `cut`. */
function runsGap(group, positions, cut) {
  const rowOf = (part) => finalized(group, reducedBy(group, part, keepsState), keepsState);
  const runs = [positions.filter((at) => at < cut), positions.filter((at) => at >= cut)];
  if (runs.some((run) => !run.length)) return null;
  const usual = attemptWithin(patienceWith(group), () => rowOf(positions));
  if (usual.failed || usual.drew) return null;
  const other = attemptWithin(3 * patienceWith(group), () => {
    const rows = runs.map((run) => rowOf(run.length === 1 && skipsLoneValues ? run[0] : run));
    return finalized(group, reducedBy({ key: group.key, values: rows }, [0, 1], keepsState), keepsState);
  });
  return !other.drew && gapBetween(usual, other) ? { runs, usual, other } : null;
}

function outputFault(groups, mayGoOn) {
  for (const cutOf of CUTS) {
    for (let group of groups) {
      if (tried.runs && !mayGoOn()) return null;
      // A later run may bring another value for a key that has only one so far.
      if (group.values.length === 1) group = { ...group, values: [group.values[0], group.values[0]] };
      const [all, cut] = [span(0, group.values.length), cutOf(group.values.length)];
      tried.runs++;
      let gap = runsGap(group, all, cut);
      if (!gap) continue;
      const stillShows = (fewer) => {
        const found = runsGap(group, fewer, cut);
        return found && (gap = found);
      };
      const plain = planInWords(group, fewest(all, stillShows, shrinking()));
      const runs = gap.runs.map((run) => planInWords(group, run));
      return { kind: "re-reduce", ...named(group), plain, runs, ...contrast(gap.usual, gap.other) };
    }
  }
  return null;
}
