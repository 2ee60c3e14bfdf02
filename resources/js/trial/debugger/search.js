// Noting the calls that reach a breakpoint whose condition holds, and those that throw.

let mostHits = 0;
let isHit = false;
let isTesting = false; // A condition may call a function that has a breakpoint.
let findings = null;
const newFaults = []; // Those of the current call.

const noFindings = () => ({ hits: [], found: 0, searched: 0, faults: new Map() });

hooks.test = (number, condition) => {
  if (isHit || isTesting || !findings) return;
  isTesting = true;
  try {
    if (aside(condition)) isHit = true;
  } catch (error) {
    if (!findings.faults.has(number)) newFaults.push(findings.faults.set(number, [number, reasonFor(error), null, 0]).get(number));
    findings.faults.get(number)[3]++;
  }
  isTesting = false;
};

afterCall.push((where, failure) => {
  findings.searched++;
  if ((isHit || failure) && findings.found++ < mostHits) {
    findings.hits.push([where, failure ? reasonFor(failure.error) : null]);
  }
  isHit = false;
  while (newFaults.length) newFaults.pop()[2] = where;
});

entryPoints.syntaxErrorIn = (quoted) => {
  const { failed, error } = outcomeOfAction(() => Function(`return (${parseJson(quoted)})`));
  return failed ? reasonFor(error) : "";
};

entryPoints.beginSearch = (most, searchesKeys) => {
  mostHits = most;
  findings = noFindings();
  if (!searchesKeys) entryPoints.discardEmits();
};

entryPoints.takeFindings = () => {
  const text = toJson({ ...findings, faults: [...findings.faults.values()] });
  findings = noFindings();
  return text;
};
