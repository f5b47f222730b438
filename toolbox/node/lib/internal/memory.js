// Bytes, and the memory of C.
'use strict';
const native = require('native');

const { c, types } = native;

// Returns the bytes of a buffer or of any view, without a copy.
function bytesOf(value) {
  if (types.isArrayBuffer(value) || types.isSharedArrayBuffer(value)) return new Uint8Array(value);
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

function concatenate(parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

let FastBuffer;

function toBuffer(bytes) {
  FastBuffer ??= require('node:internal/buffer').FastBuffer;
  return new FastBuffer(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

const wordsAt = (address, count) => new Uint32Array(native.memoryAt(address, 4 * count));

// Returns the text that C has written into a buffer.
const textIn = (bytes) => native.decodeUtf8(bytes, 0, c.strlen(bytes));

// Holds the strings and lists that a structure points to, for as long as it is itself held.
class Arena {
  #held = [];

  hold(view) {
    this.#held.push(view);
    return native.addressOf(view);
  }

  string(text) {
    return this.hold(native.encodeUtf8(`${text}\0`));
  }

  strings(list) {
    return this.hold(Uint32Array.from([...list.map((text) => this.string(text)), 0]));
  }
}

const owned = new FinalizationRegistry(([free, address]) => free(address));
const { register } = FinalizationRegistry.prototype; // the engine's own, with which nothing lingers

// Has an object of C freed when its owner is collected.
function own(owner, address, free) {
  register.call(owned, owner, [free, address], owner);
  return address;
}

const disown = (owner) => owned.unregister(owner);

module.exports = { Arena, bytesOf, concatenate, disown, own, textIn, toBuffer, wordsAt };
