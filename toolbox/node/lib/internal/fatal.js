// What becomes of an exception that nothing catches.
'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { printError } = require('./files');
const { processObject: process } = require('./process');
const { arrowAt } = require('./sources');
const { placeOf } = require('./stack');

const { privateSymbols } = binding('util');
const enhancers = { before: undefined, after: undefined };

function describe(thrown) {
  if (Object(thrown) !== thrown) {
    return `\n${String(thrown)}\n(Use \`node --trace-uncaught ...\` to show where the exception was thrown)`;
  }
  const place = placeOf(thrown);
  const arrow = thrown[privateSymbols.arrow_message_private_symbol] ?? (place && arrowAt(place));
  enhancers.before(thrown);
  const text = enhancers.after(thrown);
  return arrow && !thrown[privateSymbols.decorated_private_symbol] ? `${arrow}\n${text}` : text;
}

function die(thrown, status) {
  let text;
  try {
    text = describe(thrown);
  } catch (another) {
    text = `${binding('errors').noSideEffectsToString(thrown)} was thrown, and could not be shown: ${another}`;
  }
  printError(`${text}\n\nNode.js ${process.version}\n`);
  native.exit(status);
}

// It returns only if the program has handled the exception.
function triggerUncaughtException(thrown, isFromPromise = false) {
  const { exitCodes } = binding('errors');
  try {
    if (process._fatalException(thrown, isFromPromise)) return;
  } catch (another) {
    die(another, exitCodes.kExceptionInFatalExceptionHandler);
  }
  die(thrown, Number(process.exitCode ?? exitCodes.kGenericUserError));
}

module.exports = { enhancers, triggerUncaughtException };
