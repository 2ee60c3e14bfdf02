// The `assert` helpers that only scripts have. Jobs have the comparisons, from runtime/helpers.js.

/** The first failure in a reply, or in the result of a write; null if there is none. */
function failureIn(result) {
  requireDocument(result, "a command's result");
  return result.getWriteError?.() ?? result.writeErrors?.[0] ?? (result.ok === 0 ? result : null);
}

/** `[error]` if the function throws, and otherwise `[]`. Stop and `quit` pass through. */
function thrownBy(action, parameters) {
  if (typeof action !== "function") throw new TypeError(`this assertion takes a function, not ${tojson(action)}`);
  try {
    action(...(parameters ?? []));
    return [];
  } catch (error) {
    if (error === STOPPED || error === QUIT) throw error;
    return [error];
  }
}

function requireCode(name, { code }, codes, message) {
  if (![codes].flat().includes(code)) failAssertion(`assert.${name} expected code ${tojson(codes)}, and got ${code}`, message);
}

const isSameDocument = (a, b) => bsonWoCompare(sortDoc(a), sortDoc(b)) === 0;
const inOrder = (values) => Array.from(values, sortDoc).sort(bsonWoCompare);

provideAssertions({
  isnull: (value) => value == null,
  docEq: isSameDocument,
  sameMembers: (a, b) => isSameDocument(inOrder(a), inOrder(b)),
  contains: (wanted, values) => values.some((value) => isSame(value, wanted)),
  includes: (text, part) => text.includes(part),
  hasFields: (document, names) => names.every((name) => name in document),
  between: (low, value, high) => low <= value && value <= high,
});

provide(assert, {
  commandWorked(result, message) {
    const error = failureIn(result);
    if (error) throw errorOf({ ...error, errmsg: withMessage(error.errmsg, message) });
    return undoubted(result);
  },
  commandFailed(result, message) {
    if (!failureIn(result)) failAssertion(`assert.commandFailed got ${tojson(result)}`, message);
    return result;
  },
  commandFailedWithCode(result, codes, message) {
    requireCode("commandFailedWithCode", failureIn(assert.commandFailed(result, message)), codes, message);
    return result;
  },
  throws(action, parameters, message) {
    const errors = thrownBy(action, parameters);
    if (!errors.length) failAssertion("assert.throws got no error", message);
    return errors[0];
  },
  throwsWithCode(action, codes, parameters, message) {
    const error = assert.throws(action, parameters, message);
    requireCode("throwsWithCode", error ?? {}, codes, message);
    return error;
  },
  doesNotThrow(action, parameters, message) {
    let value;
    const errors = thrownBy(() => (value = action(...(parameters ?? []))));
    if (errors.length) failAssertion(`assert.doesNotThrow got an error: ${reasonOf(errors[0])}`, message);
    return value;
  },
  close(a, b, message, places = 4) {
    const isClose = a === b || Math.abs(a - b) < 0.5 * 10 ** -places;
    if (!isClose) failAssertion(`assert.close(${tojson(a)}, ${tojson(b)}) failed`, message);
  },
  soon(condition, message, timeout = 300000, interval = 200) {
    for (const end = performance.now() + timeout; !condition(); sleep(interval)) {
      if (performance.now() > end) failAssertion(`assert.soon gave up after ${timeout} ms`, message);
    }
  },
});
provide(assert, {
  writeOK: assert.commandWorked,
  writeError: assert.commandFailed,
  writeErrorWithCode: assert.commandFailedWithCode,
});
