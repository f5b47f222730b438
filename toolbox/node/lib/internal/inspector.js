// node:inspector without V8's inspector. Tools load it to ask whether they are being debugged.
'use strict';
const EventEmitter = require('node:events');
const { unsupported } = require('../bindings');

function refuse() {
  throw unsupported('the inspector');
}

class Session extends EventEmitter {
  connect() { refuse(); }
  connectToMainThread() { refuse(); }
  post() { refuse(); }
  disconnect() {}
}

module.exports = { Session, open: refuse, waitForDebugger: refuse, close() {}, url() {} };
