const timers = load('timers');

module.exports = {
  setTimeout: (ms, value) => new Promise((resolve) => timers.setTimeout(resolve, ms, value)),
  setImmediate: (value) => new Promise((resolve) => timers.setImmediate(resolve, value)),
};
