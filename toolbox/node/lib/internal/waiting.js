// Atomics.waitAsync, which QuickJS lacks. A wait ends when its value is seen to have changed, as it has before nearly any notify.
'use strict';

const INTERVAL = 1;

function waitAsync(array, index, expected, timeout = Infinity) {
  const hasChanged = () => Atomics.load(array, index) !== expected;
  if (hasChanged()) return { async: false, value: 'not-equal' };
  if (timeout <= 0) return { async: false, value: 'timed-out' };
  const { setInterval, clearInterval } = require('node:timers');
  const { now } = require('./loop');
  const deadline = now() + timeout;
  const value = new Promise((resolve) => {
    const timer = setInterval(() => {
      if (!hasChanged() && !(now() >= deadline)) return;
      clearInterval(timer);
      resolve(hasChanged() ? 'ok' : 'timed-out');
    }, INTERVAL).unref();
  });
  return { async: true, value };
}

module.exports = waitAsync;
