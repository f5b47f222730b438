const inspect = load('internal/inspect'), deepEqual = load('internal/equal');

class AssertionError extends Error {
  constructor({ message, actual, expected, operator, description = 'Failed' }) {
    super(message ?? description);
    Object.assign(this, { name: 'AssertionError', generatedMessage: message === undefined, code: 'ERR_ASSERTION', actual, expected, operator });
  }
}

function fail(message, details) {
  throw message instanceof Error ? message : new AssertionError({ message, ...details });
}

const shown = (value) => inspect(value, { depth: 20 });

const comparison = (operator, wanted, sign, holds) => (actual, expected, message) => {
  if (holds(actual, expected)) return;
  fail(message, { actual, expected, operator, description: `Expected values to be ${wanted}:\n\n${shown(actual)} ${sign} ${shown(expected)}\n` });
};

function ok(actual, message) {
  if (!actual) fail(message, { actual, expected: true, operator: '==', description: 'The expression evaluated to a falsy value' });
}

function matches(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === 'function') {
    if (expected.prototype && error instanceof expected) return true;
    return expected !== Error && !Error.isPrototypeOf(expected) && expected(error) === true;
  }
  const keys = Object.keys(expected).concat(expected instanceof Error ? ['name', 'message'] : []);
  return keys.every((key) => (expected[key] instanceof RegExp && typeof error?.[key] === 'string' ? expected[key].test(error[key]) : deepEqual(error?.[key], expected[key], true)));
}

// An outcome is a list that holds what was thrown, if anything was.
function attempt(block) {
  if (typeof block !== 'function') throw load('internal/errors').wrongType('fn', 'of type function', block);
  try {
    block();
    return [];
  } catch (error) {
    return [error];
  }
}

const settled = (block) => (typeof block === 'function' ? block() : block).then(() => [], (error) => [error]);

function expectError(outcome, operator, what, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  const [actual] = outcome;
  if (!outcome.length) fail(undefined, { expected, operator, description: `Missing expected ${what}${message ? `: ${message}` : '.'}` });
  if (expected && !matches(actual, expected)) fail(message, { actual, expected, operator, description: `${actual} does not match ${shown(expected)}` });
}

function expectNoError(outcome, operator, what) {
  if (outcome.length) fail(undefined, { actual: outcome[0], operator, description: `Got unwanted ${what}.\nActual message: "${outcome[0]?.message}"` });
}

const loosely = (a, b) => a == b || Object.is(a, b);
const assert = Object.assign((value, message) => ok(value, message), {
  AssertionError,
  ok,
  fail: (message) => fail(message, { operator: 'fail' }),
  equal: comparison('==', 'loosely equal', '!=', loosely),
  notEqual: comparison('!=', 'loosely unequal', '==', (a, b) => !loosely(a, b)),
  strictEqual: comparison('strictEqual', 'strictly equal', '!==', Object.is),
  notStrictEqual: comparison('notStrictEqual', 'strictly unequal', '===', (a, b) => !Object.is(a, b)),
  deepEqual: comparison('deepEqual', 'loosely deep-equal', '!=', (a, b) => deepEqual(a, b, false)),
  notDeepEqual: comparison('notDeepEqual', 'not loosely deep-equal', '==', (a, b) => !deepEqual(a, b, false)),
  deepStrictEqual: comparison('deepStrictEqual', 'strictly deep-equal', '!==', (a, b) => deepEqual(a, b, true)),
  notDeepStrictEqual: comparison('notDeepStrictEqual', 'not strictly deep-equal', '===', (a, b) => !deepEqual(a, b, true)),
  match: comparison('match', 'a match', 'does not match', (text, pattern) => typeof text === 'string' && pattern.test(text)),
  doesNotMatch: comparison('doesNotMatch', 'no match', 'matches', (text, pattern) => typeof text === 'string' && !pattern.test(text)),
  ifError(actual) {
    if (actual !== null && actual !== undefined) fail(undefined, { actual, operator: 'ifError', description: `ifError got unwanted exception: ${actual.message ?? shown(actual)}` });
  },
  throws: (block, ...rest) => expectError(attempt(block), 'throws', 'exception', ...rest),
  doesNotThrow: (block) => expectNoError(attempt(block), 'doesNotThrow', 'exception'),
  rejects: async (block, ...rest) => expectError(await settled(block), 'rejects', 'rejection', ...rest),
  doesNotReject: async (block) => expectNoError(await settled(block), 'doesNotReject', 'rejection'),
});

assert.strict = Object.assign((value, message) => ok(value, message), assert, {
  equal: assert.strictEqual, notEqual: assert.notStrictEqual, deepEqual: assert.deepStrictEqual, notDeepEqual: assert.notDeepStrictEqual,
});
assert.strict.strict = assert.strict;

module.exports = assert;
