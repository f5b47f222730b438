// MessagePort. Each has a mailbox in the memory that all threads share, so it can move from one to another with its mail.
'use strict';
const native = require('native');
const { binding, node } = require('../bindings');
const { makeCallback } = require('./callbacks');
const { check, coded } = require('./errors');
const { Handle, later } = require('./loop');
const { MAIL, listen, stopListening } = require('./waking');

const symbols = binding('symbols');
const END = native.privateSymbol('end of a channel');
const CLOSING = new Uint8Array(0); // the last mail from a peer
const MOST_AT_ONCE = 1000;
const openEnds = new Set();

const messages = () => require('./messages');

// An End is the binding's part of a port. Its peers are mailboxes: one, or for a broadcast a set that holds its own too.
class End extends Handle {
  #isReceiving = false;
  #onMail = () => this.drain(false);

  constructor(port, mailbox, peers) {
    super('MESSAGEPORT');
    Object.assign(this, { port, mailbox, peers });
    check(listen(MAIL, this.#onMail), 'pipe');
    native.adoptMailbox(mailbox);
    if (native.nextMailSize(mailbox) >= 0) later(this.#onMail);
    openEnds.add(this);
    this.setActive(true);
  }

  setReceiving(isReceiving) {
    this.#isReceiving = isReceiving;
    if (isReceiving && native.nextMailSize(this.mailbox) >= 0) later(this.#onMail);
  }

  send(data, transferred) {
    for (const peer of this.isClosed ? [] : this.peers) {
      if (peer !== this.mailbox) native.post(peer, messages().writeMessage(data, transferred));
    }
  }

  // Returns the next message's data and ports, or undefined.
  take() {
    return !this.isClosed && native.nextMailSize(this.mailbox) > 0 ? messages().readMessage(native.takeMail(this.mailbox)) : undefined;
  }

  #emitNext() {
    let event;
    try {
      event = [...this.take(), 'message'];
    } catch (error) {
      event = [error, [], 'messageerror'];
    }
    node.perContext.emitMessage.apply(this.port, event);
  }

  drain(isForced) {
    for (let count = 0; !this.isClosed; count++) {
      const size = native.nextMailSize(this.mailbox);
      if (size === 0) this.close();
      if (size <= 0 || !(this.#isReceiving || isForced)) return;
      if (count === MOST_AT_ONCE && !isForced) return void later(this.#onMail);
      makeCallback(this, this.#emitNext);
    }
  }

  close() {
    super.close(() => this.port[symbols.handle_onclose]());
  }

  release() {
    stopListening(MAIL, this.#onMail);
    openEnds.delete(this);
    if (this.peers instanceof Set) this.peers.delete(this.mailbox);
    else for (const peer of this.peers) native.post(peer, CLOSING);
  }
}

function MessagePort() {
  throw coded('ERR_CONSTRUCT_CALL_INVALID', 'Illegal constructor', TypeError);
}

Object.assign(MessagePort.prototype, {
  postMessage(data, options) {
    if (arguments.length === 0) throw coded('ERR_MISSING_ARGS', 'Not enough arguments to MessagePort.postMessage', TypeError);
    this[END].send(data, [...(options?.[Symbol.iterator] ? options : options?.transfer ?? [])]);
    return true;
  },
  start() { this[END].setReceiving(true); },
  close() { this[END].close(); },
  ref() { this[END].ref(); },
  unref() { this[END].unref(); },
  hasRef() { return this[END].isClosed ? undefined : this[END].hasRef(); },
});

function newPort(mailbox, peers) {
  require('node:internal/worker/io'); // which completes the class
  const port = Object.create(MessagePort.prototype);
  port[END] = new End(port, mailbox, peers);
  port[symbols.oninit]();
  return port;
}

// Closes a port that has been transferred, without telling its peer.
function letGo(port) {
  port[END].peers = [];
  port[END].close();
}

module.exports = {
  MessagePort,
  letGo,
  newPort,
  addressesOf: (port) => [port[END].mailbox, port[END].peers],
  closeAll: () => [...openEnds].forEach((end) => end.close()),
  endOf: (port) => port[END],
  isPort: (value) => Object.hasOwn(value, END),
};
