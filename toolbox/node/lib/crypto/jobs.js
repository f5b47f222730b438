// The jobs that Node may run on another thread.
'use strict';
const { binding } = require('../bindings');
const { Resource, makeCallback, untrack } = require('../internal/callbacks');
const { later } = require('../internal/loop');

// Returns a class of jobs. prepare takes a job's arguments, throws if they are bad, and returns the function that does the work.
const jobClass = (type, prepare) => class extends Resource {
  #isSync;
  #work;

  constructor(mode, ...args) {
    super(type);
    this.#isSync = mode === binding('crypto').kCryptoJobSync;
    this.#work = prepare(...args);
  }

  #outcome() {
    try {
      return [undefined, this.#work()];
    } catch (error) {
      return [error, undefined];
    }
  }

  run() {
    const outcome = this.#outcome();
    if (this.#isSync) return outcome;
    return later(() => {
      makeCallback(this, this.ondone, ...outcome);
      untrack(this);
    });
  }
};

module.exports = { jobClass };
