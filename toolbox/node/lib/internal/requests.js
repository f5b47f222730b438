// One function serves all three forms of a call on files: direct, with a request that holds a callback, and with a promise.
'use strict';
const { binding } = require('../bindings');
const { makeCallback, requestClass, untrack } = require('./callbacks');
const { later } = require('./loop');

const FSReqCallback = requestClass('FSREQCALLBACK');
const FSReqPromise = requestClass('FSREQPROMISE');
const USE_PROMISES = binding('fs').kUsePromises;

// Returns what a callback is to be called with. A wrong argument is thrown at once.
function attempt(work) {
  try {
    const result = work();
    return result === undefined ? [null] : [null, result];
  } catch (error) {
    if (error.errno === undefined) throw error;
    error.stack = `Error: ${error.message}`;
    return [error];
  }
}

function answer(request, callback, outcome) {
  later(() => {
    makeCallback(request, callback ?? request.oncomplete, ...outcome);
    untrack(request);
  });
}

// If there is a function wait, it is given the work to call when that will not block.
function perform(request, work, wait = (start) => start()) {
  if (request === undefined) return work();
  if (request !== USE_PROMISES) return void wait(() => answer(request, undefined, attempt(work)));
  const { promise, resolve, reject } = Promise.withResolvers();
  const own = new FSReqPromise();
  wait(() => answer(own, (error, result) => (error ? reject(error) : resolve(result)), attempt(work)));
  return promise;
}

// Returns a function that takes a request after so many arguments.
const withRequest = (count, work) => (...args) => perform(args[count], () => work(...args));

module.exports = { FSReqCallback, USE_PROMISES, perform, withRequest };
