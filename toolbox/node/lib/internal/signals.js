// Signals reach the event loop through a pipe.
'use strict';
const native = require('native');
const { O_CLOEXEC, O_NONBLOCK } = require('./files');
const { Watch } = require('./loop');

const { c } = native;
const listeners = new Map(); // sets of functions, by signal
let pipe;

function deliver() {
  const numbers = new Uint8Array(256);
  const count = c.read(pipe[0], numbers, numbers.length);
  for (const signal of numbers.subarray(0, Math.max(count, 0))) {
    for (const listener of [...listeners.get(signal) ?? []]) listener();
  }
}

function openPipe() {
  const ends = new Int32Array(2);
  const error = c.pipe2(ends, O_CLOEXEC | O_NONBLOCK);
  if (error) return error;
  pipe = ends;
  new Watch(pipe[0], deliver).want(true);
  return 0;
}

// Returns 0 or a negative errno.
function listen(signal, listener) {
  const error = (pipe ? 0 : openPipe()) || c.forward_signal(signal, pipe[1]);
  if (!error) listeners.set(signal, (listeners.get(signal) ?? new Set()).add(listener));
  return error;
}

function stopListening(signal, listener) {
  const others = listeners.get(signal);
  if (others?.delete(listener) && others.size === 0) c.forward_signal(signal, -1);
}

module.exports = { listen, stopListening };
