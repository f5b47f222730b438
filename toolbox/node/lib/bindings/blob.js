'use strict';
const { binding } = require('../bindings');
const { bytesOf, concatenate } = require('../internal/memory');

const [ENDED, GOES_ON] = [0, 1];
const byAddress = new Map();

// The content of a Blob, which never changes.
class BlobHandle {
  constructor(bytes) {
    this.bytes = bytes;
  }

  slice(start, end) {
    return new BlobHandle(this.bytes.subarray(start, end));
  }

  getReader() {
    let isRead = this.bytes.length === 0;
    return {
      pull: (receive) => {
        if (isRead) return receive(ENDED);
        isRead = true;
        return receive(GOES_ON, this.bytes.slice().buffer);
      },
    };
  }

  [binding('symbols').messaging_clone_symbol]() {
    return this;
  }
}

function createBlobFromFilePath(path) {
  const bytes = bytesOf(require('node:fs').readFileSync(path));
  return { blob: new BlobHandle(bytes), size: bytes.length };
}

module.exports = {
  BlobHandle,
  createBlobFromFilePath,
  createBlob: (parts) => new BlobHandle(concatenate(parts.map((part) => (part instanceof BlobHandle ? part.bytes : bytesOf(part))))),
  concat: (buffers) => concatenate(buffers.map(bytesOf)).buffer,
  storeDataObject: (id, ...stored) => void byAddress.set(id, stored),
  getDataObject: (id) => byAddress.get(id),
  revokeObjectURL: (url) => void byAddress.delete(url.slice('blob:nodedata:'.length)),
};
