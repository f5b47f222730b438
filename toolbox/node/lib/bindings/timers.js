'use strict';
const { binding } = require('../bindings');
const { now, timers } = require('../internal/loop');

timers.immediateInfo = binding('timers').immediateInfo;

module.exports = {
  getLibuvNow: now,
  scheduleTimer(delay) {
    timers.due = now() + delay;
  },
  setupTimers(runImmediates, run) {
    Object.assign(timers, { runImmediates, run });
  },
  toggleTimerRef(keepAlive) {
    timers.keepAlive = keepAlive;
  },
  toggleImmediateRef() {}, // the loop reads their count
};
