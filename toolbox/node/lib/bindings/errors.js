'use strict';
const { library } = require('../internal/callbacks');
const { enhancers, triggerUncaughtException } = require('../internal/fatal');
const { sourceLine } = require('../internal/sources');
const stack = require('../internal/stack');

library.onUncaught = triggerUncaughtException;

module.exports = {
  triggerUncaughtException,
  setPrepareStackTraceCallback(prepare) {
    stack.library.prepare = prepare;
  },
  setEnhanceStackForFatalException(before, after) {
    Object.assign(enhancers, { before, after });
  },
  getErrorSourcePositions(error) {
    const [scriptResourceName, lineNumber, column] = stack.placeOf(error) ?? ['', 1, 1];
    return { scriptResourceName, lineNumber, startColumn: column - 1, sourceLine: sourceLine(scriptResourceName, lineNumber) };
  },
  noSideEffectsToString: (value) => (Object(value) === value ? `#<${value.constructor?.name ?? 'Object'}>` : String(value)),
  // Source maps apply to stack traces, which the library sees to.
  setGetSourceMapErrorSource() {},
  setMaybeCacheGeneratedSourceMap() {},
  setSourceMapsEnabled() {},
};
