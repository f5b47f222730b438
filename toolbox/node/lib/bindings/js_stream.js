// A handle over any Duplex, so that TLS can run on it. The library sets the functions whose names start with "on".
'use strict';
const { makeCallback } = require('../internal/callbacks');
const { bytesOf, toBuffer } = require('../internal/memory');
const { binding } = require('../bindings');
const { Stream, complete } = require('../internal/streams');

const { UV_EOF } = binding('uv');

class JSStream extends Stream {
  fd = -1;
  writeQueueSize = 0;

  constructor() {
    super('JSSTREAM');
  }

  readStart() { return this.onreadstart(); }
  readStop() { return this.onreadstop(); }
  shutdown(request) { return this.onshutdown(request); }
  readBuffer(chunk) { this.receive(bytesOf(chunk).slice()); }
  emitEOF() { this.receive(UV_EOF); }
  finishWrite({ done }, status) { done(status); }
  finishShutdown(request, status) { complete(request, status); }

  send(bytes, done) {
    return makeCallback(this, this.onwrite, { done }, [toBuffer(bytes)]) || Stream.PENDING;
  }
}

module.exports = { JSStream };
