// The trial for inputs whose keys have too few values to show a fault: it makes larger groups from
// the job's own values. They are only regrouped, since a join may rely on there being one of a kind.

const MOST_MADE_GROUPS = 12;
const MADE_SIZE = 4;

const isVaried = ({ values }) => values.some((value) => difference(value, values[0]));

function formOf(value) {
  return kindOf(value) === "object" ? `{${namesOf(value).map((name) => name + formOf(value[name]))}}` : kindOf(value);
}

/** A key's values with the first repeated; and with values of the same form from other keys. */
function* largerValues(group, others) {
  const { values } = group;
  yield [values[0], ...values, values.at(-1)].slice(0, 3);
  const form = formOf(values[0]);
  const borrowed = others.filter((value) => formOf(value) === form && difference(value, values[0]));
  if (borrowed.length) yield [...values, ...borrowed, ...borrowed].slice(0, MADE_SIZE);
}

function largerGroupFault(groups, trial, work, deadline) {
  const large = groups.filter(({ values }) => values.length > 2);
  if (evenSample(large, 200).some(isVaried)) return null;
  const others = evenSample(groups, 50).map(({ values }) => values[0]);
  const made = evenSample(groups, MOST_MADE_GROUPS)
    .flatMap((group) => [...largerValues(group, others)].map((values) => ({ ...group, values })))
    .filter((group) => !large.length || isVaried(group));
  for (const group of made) {
    resetState();
    group.outcome = outcomeOf(group, range(0, group.values.length), false, iterationLimitOf(group));
  }
  const usable = bySize(made.filter(({ outcome }) => !outcome.failed));
  tried.made = usable.length;
  const fault = planFault(usable, trial, work, deadline);
  return fault && !fault.rounds ? { ...fault, isMade: true } : null;
}
