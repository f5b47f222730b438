// Signals, and word of mail from other threads, reach the event loop through a pipe.
'use strict';
const native = require('native');
const { Watch } = require('./loop');

const MAIL = 0;
const listeners = new Map(); // sets of functions, by signal or MAIL
let waker = -1;

function deliver() {
  native.endIfAsked();
  const bytes = new Uint8Array(4096);
  const causes = bytes.subarray(0, Math.max(native.c.read(waker, bytes, bytes.length), 0));
  for (const cause of [...causes.filter((byte) => byte !== MAIL), ...(causes.includes(MAIL) ? [MAIL] : [])]) {
    for (const listener of [...listeners.get(cause) ?? []]) listener();
  }
}

function openWaker() {
  if (waker >= 0) return 0;
  waker = native.openWaker();
  if (waker >= 0) new Watch(waker, deliver).want(true);
  return Math.min(waker, 0);
}

// Returns 0 or a negative errno.
function listen(cause, listener) {
  const error = openWaker() || (cause === MAIL ? 0 : native.forwardSignal(cause, true));
  if (!error) listeners.set(cause, (listeners.get(cause) ?? new Set()).add(listener));
  return error;
}

function stopListening(cause, listener) {
  const others = listeners.get(cause);
  if (others?.delete(listener) && others.size === 0 && cause !== MAIL) native.forwardSignal(cause, false);
}

module.exports = { MAIL, listen, stopListening };
