// Channels of messages. There are no workers, so both ends are in this process.
'use strict';
const native = require('native');
const { binding, node } = require('../bindings');
const { makeCallback } = require('../internal/callbacks');
const { Cloner, library } = require('../internal/clone');
const { coded } = require('../internal/errors');
const { Handle, later } = require('../internal/loop');
const { defineLazily } = require('../internal/realm');

const symbols = binding('symbols');
const END = native.privateSymbol('end of a channel');
const CLOSING = Symbol('closing');
const broadcasts = new Map(); // sets of ends, by name

// An End of a channel outlasts its port, which a transfer replaces.
class End extends Handle {
  port;
  peers;
  #queue = [];
  #isReceiving = false;

  constructor(peers) {
    super('MESSAGEPORT');
    this.peers = peers.add(this);
    this.setActive(true);
  }

  newPort() {
    require('node:internal/worker/io'); // which completes the class
    this.#isReceiving = false;
    this.port = Object.create(MessagePort.prototype);
    this.port[END] = this;
    this.port[symbols.oninit]();
    return this.port;
  }

  setReceiving(isReceiving) {
    this.#isReceiving = isReceiving;
    if (isReceiving) later(() => this.drain());
  }

  accept(message) {
    this.#queue.push(message);
    later(() => this.drain());
  }

  take() {
    return this.#queue[0] === CLOSING ? undefined : this.#queue.shift();
  }

  drain(isForced = false) {
    for (let left = this.#queue.length; left > 0 && !this.isClosed; left--) {
      if (this.#queue[0] === CLOSING) return this.close();
      const message = this.#isReceiving || isForced ? this.take() : undefined;
      if (message === undefined) break;
      makeCallback(this, () => node.perContext.emitMessage.call(this.port, message.data, message.ports, 'message'));
    }
    return undefined;
  }

  close() {
    super.close(() => this.port[symbols.handle_onclose]());
  }

  release() {
    this.peers.delete(this);
    if (![...broadcasts.values()].includes(this.peers)) for (const peer of this.peers) peer.accept(CLOSING);
  }
}

function MessagePort() {
  throw coded('ERR_CONSTRUCT_CALL_INVALID', 'Illegal constructor', TypeError);
}

Object.assign(MessagePort.prototype, {
  postMessage(value, options) {
    if (arguments.length === 0) throw coded('ERR_MISSING_ARGS', 'Not enough arguments to MessagePort.postMessage', TypeError);
    const transferred = [...(options?.[Symbol.iterator] ? options : options?.transfer ?? [])];
    for (const peer of this[END]?.isClosed === false ? this[END].peers : []) {
      if (peer === this[END]) continue;
      const cloner = new Cloner(transferred);
      peer.accept({ data: cloner.finish(value), ports: cloner.ports });
    }
    return true;
  },
  start() { this[END]?.setReceiving(true); },
  close() { this[END]?.close(); },
  ref() { this[END]?.ref(); },
  unref() { this[END]?.unref(); },
  hasRef() { return this[END]?.hasRef(); },
});

class MessageChannel {
  constructor() {
    const peers = new Set();
    this.port1 = new End(peers).newPort();
    this.port2 = new End(peers).newPort();
  }
}

library.isPort = (value) => Object.hasOwn(value, END);

library.movePort = (port) => {
  const end = port[END];
  port[END] = undefined;
  return end.newPort();
};

function broadcastChannel(name) {
  if (!broadcasts.has(name)) broadcasts.set(name, new Set());
  return new End(broadcasts.get(name)).newPort();
}

function receiveMessageOnPort(port) {
  const message = port[END]?.take();
  return message === undefined ? symbols.no_message_symbol : message.data;
}

module.exports = {
  MessageChannel,
  MessagePort,
  broadcastChannel,
  receiveMessageOnPort,
  DOMException: node.perContext.DOMException,
  drainMessagePort: (port) => port[END]?.drain(true),
  stopMessagePort: (port) => port[END]?.setReceiving(false),
  exposeLazyDOMExceptionProperty: (global) => defineLazily(global, 'DOMException', () => node.perContext.DOMException),
  structuredClone: (value, options) => new Cloner(options?.transfer ?? []).finish(value),
  setDeserializerCreateObjectFunction(createObject) {
    library.createObject = createObject;
  },
};
