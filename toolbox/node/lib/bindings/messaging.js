'use strict';
const native = require('native');
const { binding, node, unsupported } = require('../bindings');
const { library, readMessage, writeMessage } = require('../internal/messages');
const { MessagePort, endOf, newPort } = require('../internal/ports');
const { defineLazily } = require('../internal/realm');

const broadcasts = new Map(); // sets of mailboxes, by name

class MessageChannel {
  constructor() {
    const [first, second] = [native.newMailbox(), native.newMailbox()];
    this.port1 = newPort(first, [second]);
    this.port2 = newPort(second, [first]);
  }
}

function broadcastChannel(name) {
  if (native.worker) throw unsupported('a BroadcastChannel in a Worker');
  const mailbox = native.newMailbox();
  broadcasts.set(name, (broadcasts.get(name) ?? new Set()).add(mailbox));
  return newPort(mailbox, broadcasts.get(name));
}

function receiveMessageOnPort(port) {
  const message = endOf(port).take();
  return message === undefined ? binding('symbols').no_message_symbol : message[0];
}

module.exports = {
  MessageChannel,
  MessagePort,
  broadcastChannel,
  receiveMessageOnPort,
  DOMException: node.perContext.DOMException,
  drainMessagePort: (port) => endOf(port).drain(true),
  stopMessagePort: (port) => endOf(port).setReceiving(false),
  exposeLazyDOMExceptionProperty: (global) => defineLazily(global, 'DOMException', () => node.perContext.DOMException),
  structuredClone: (value, options) => readMessage(writeMessage(value, options?.transfer ?? []))[0],
  setDeserializerCreateObjectFunction(createObject) {
    library.createObject = createObject;
  },
};
