'use strict';
const { makeCallback } = require('../internal/callbacks');
const { Handle } = require('../internal/loop');
const { listen, stopListening } = require('../internal/waking');

class Signal extends Handle {
  #signal;
  #tell = () => makeCallback(this, this.onsignal, this.#signal);

  constructor() {
    super('SIGNALWRAP');
  }

  start(signal) {
    this.#signal = signal;
    return listen(signal, this.#tell);
  }

  release() {
    stopListening(this.#signal, this.#tell);
  }
}

module.exports = { Signal };
