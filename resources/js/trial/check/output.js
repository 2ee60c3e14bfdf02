// The trial for `out: {reduce}`, which gives reduce a finalized row from each of two runs.

const CUTS = [(n) => n - 1, () => 1, (n) => n >> 1];

/** The outcomes of one run and of two, if they differ. The second starts at the value `cut`. */
function runsMismatch(group, positions, cut) {
  const rowOf = (part) => finalized(group, reducedBy(group, part, keepsState), keepsState);
  const runs = [positions.filter((at) => at < cut), positions.filter((at) => at >= cut)];
  if (runs.some((run) => !run.length)) return null;
  const usual = attemptWithin(iterationLimitOf(group), () => rowOf(positions));
  if (usual.failed || usual.usedRandom) return null;
  const other = attemptWithin(3 * iterationLimitOf(group), () => {
    const rows = runs.map((run) => rowOf(usualPlan(run)));
    return finalized(group, reducedBy({ ...group, values: rows }, [0, 1], keepsState), keepsState);
  });
  return !other.usedRandom && mismatchOf(usual, other) ? { runs, usual, other } : null;
}

function outputFault(groups, mayGoOn) {
  for (const cutOf of CUTS) {
    for (let group of groups) {
      if (tried.runs && !mayGoOn()) return null;
      // A later run may bring another value for a key that has only one so far.
      if (group.values.length === 1) group = { ...group, values: [group.values[0], group.values[0]] };
      const [all, cut] = [range(0, group.values.length), cutOf(group.values.length)];
      tried.runs++;
      let mismatch = runsMismatch(group, all, cut);
      if (!mismatch) continue;
      const stillShows = (fewer) => {
        const found = runsMismatch(group, fewer, cut);
        return found && (mismatch = found);
      };
      const plain = planInWords(group, shrinkList(all, stillShows, beginShrinking()));
      const runs = mismatch.runs.map((run) => planInWords(group, run));
      const row = outcomeOf(group, all, true, iterationLimitOf(group));
      const shape = !row.failed && shapeChange(row.value, group.values, "finalize");
      return { kind: "re-reduce", ...named(group), plain, runs, shape, ...contrast(mismatch.usual, mismatch.other) };
    }
  }
  return null;
}
