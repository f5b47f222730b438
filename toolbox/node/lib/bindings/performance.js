'use strict';
const native = require('native');
const { MONOTONIC, timers } = require('../internal/loop');

module.exports = {
  now: () => native.clock(MONOTONIC) - timers.origin,
  loopIdleTime: () => 0,
  // No entry comes from below the library: the collector is not observed.
  installGarbageCollectionTracking() {},
  removeGarbageCollectionTracking() {},
  markBootstrapComplete() {},
  setupObservers() {},
};
