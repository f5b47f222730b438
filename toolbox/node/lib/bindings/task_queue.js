'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { library } = require('../internal/callbacks');

const { kPromiseHandlerAddedAfterReject, kPromiseRejectWithNoHandler } = binding('task_queue').promiseRejectEvents;

module.exports = {
  enqueueMicrotask: native.enqueueMicrotask,
  runMicrotasks: native.runMicrotasks,
  setTickCallback(runTicks) {
    library.runTicks = runTicks;
  },
  setPromiseRejectCallback(report) {
    native.hooks.rejection = (isHandled, promise, reason) => {
      report(isHandled ? kPromiseHandlerAddedAfterReject : kPromiseRejectWithNoHandler, promise, reason);
    };
  },
};
