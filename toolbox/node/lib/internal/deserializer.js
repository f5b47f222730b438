'use strict';
const native = require('native');
const { coded } = require('./errors');
const { bytesOf } = require('./memory');
const { ERROR_TAGS, ERROR_TYPES, REGEXP_FLAGS, TAGS, VERSION, VIEW_TAGS } = require('./wire');

const nameOf = (tags, tag) => Object.keys(tags).find((name) => tags[name] === tag);
const damaged = () => new Error('Unable to deserialize cloned data.');

class Deserializer {
  #bytes;
  #offset = 0;
  #version = 0;
  #objects = [];
  #transferred = new Map();

  constructor(buffer) {
    if (!ArrayBuffer.isView(buffer)) throw coded('ERR_INVALID_ARG_TYPE', 'buffer must be a TypedArray or a DataView', TypeError);
    this.buffer = buffer;
    this.#bytes = bytesOf(buffer);
  }

  #take(size) {
    const start = this._readRawBytes(size);
    return this.#bytes.subarray(start, start + size);
  }

  #byte() {
    return this.#bytes[this._readRawBytes(1)];
  }

  #varint() {
    for (let number = 0, scale = 1; ; scale *= 0x80) {
      const byte = this.#byte();
      number += (byte & 0x7f) * scale;
      if (byte < 0x80) return number;
    }
  }

  // Takes the next tag if it is this one.
  #sees(tag) {
    while (this.#bytes[this.#offset] === TAGS.padding) this.#offset++;
    return this.#bytes[this.#offset] === tag && ++this.#offset > 0;
  }

  #bigint() {
    const header = this.#varint();
    const size = this.#take(Math.floor(header / 2)).reduceRight((sum, byte) => sum << 8n | BigInt(byte), 0n);
    return header % 2 === 1 ? -size : size;
  }

  #note(object) {
    this.#objects.push(object);
    return object;
  }

  // Reads properties up to a tag, which so many counts follow.
  #properties(object, end, counts) {
    while (!this.#sees(end)) {
      Object.defineProperty(object, this.readValue(), { value: this.readValue(), writable: true, enumerable: true, configurable: true });
    }
    for (let i = 0; i < counts; i++) this.#varint();
    return object;
  }

  #denseArray() {
    const array = this.#note([]);
    for (let left = this.#varint(); left > 0; left--) {
      if (this.#sees(TAGS.hole)) array.length++;
      else array.push(this.readValue());
    }
    return this.#properties(array, TAGS.denseArrayEnd, 2);
  }

  #collection(collection, end) {
    this.#note(collection);
    while (!this.#sees(end)) {
      if (collection instanceof Map) collection.set(this.readValue(), this.readValue());
      else collection.add(this.readValue());
    }
    this.#varint();
    return collection;
  }

  #regExp() {
    const source = this.readValue();
    const bits = this.#varint();
    return this.#note(new RegExp(source, REGEXP_FLAGS.filter((_, bit) => bits >> bit & 1).join('')));
  }

  #error() {
    const error = this.#note(new Error());
    error.stack = undefined;
    for (let name; (name = nameOf(ERROR_TAGS, this.#byte())) !== 'end';) {
      if (name === undefined) throw damaged();
      if (name in ERROR_TYPES) Object.setPrototypeOf(error, ERROR_TYPES[name].prototype);
      else Object.defineProperty(error, name, { value: this.readValue(), writable: true, configurable: true });
    }
    return error;
  }

  #view(buffer) {
    const Type = globalThis[nameOf(VIEW_TAGS, this.#varint())];
    const [offset, size] = [this.#varint(), this.#varint()];
    if (this.#version >= 14) this.#varint(); // its flags
    if (Type === undefined) throw damaged();
    return this.#note(new Type(buffer, offset, size / (Type.BYTES_PER_ELEMENT ?? 1)));
  }

  #hostObject() {
    const id = this.#objects.push(undefined) - 1;
    this.#objects[id] = this._readHostObject();
    return this.#objects[id];
  }

  #zigzag() {
    const number = this.#varint();
    return number >>> 1 ^ -(number & 1);
  }

  #readTagged(tag) {
    switch (tag) {
      case TAGS.padding: return this.readValue();
      case TAGS.undefined: return undefined;
      case TAGS.null: return null;
      case TAGS.true: return true;
      case TAGS.false: return false;
      case TAGS.int32: return this.#zigzag();
      case TAGS.uint32: return this.#varint();
      case TAGS.double: return this.readDouble();
      case TAGS.bigint: return this.#bigint();
      case TAGS.utf8: return native.decodeUtf8(this.#take(this.#varint()));
      case TAGS.latin1: return native.decodeLatin1(this.#take(this.#varint()));
      case TAGS.utf16: return native.decodeUtf16(this.#take(this.#varint()));
      case TAGS.reference: return this.#objects[this.#varint()];
      case TAGS.object: return this.#properties(this.#note({}), TAGS.objectEnd, 1);
      case TAGS.sparseArray: return this.#properties(this.#note(new Array(this.#varint())), TAGS.sparseArrayEnd, 2);
      case TAGS.denseArray: return this.#denseArray();
      case TAGS.date: return this.#note(new Date(this.readDouble()));
      case TAGS.trueObject: return this.#note(Object(true));
      case TAGS.falseObject: return this.#note(Object(false));
      case TAGS.numberObject: return this.#note(Object(this.readDouble()));
      case TAGS.bigintObject: return this.#note(Object(this.#bigint()));
      case TAGS.stringObject: return this.#note(Object(this.readValue()));
      case TAGS.regExp: return this.#regExp();
      case TAGS.map: return this.#collection(new Map(), TAGS.mapEnd);
      case TAGS.set: return this.#collection(new Set(), TAGS.setEnd);
      case TAGS.arrayBuffer: return this.#note(this.#take(this.#varint()).slice().buffer);
      case TAGS.transferredBuffer: return this.#note(this.#transferred.get(this.#varint()));
      case TAGS.hostObject: return this.#hostObject();
      case TAGS.error: return this.#error();
      default: throw damaged();
    }
  }

  readValue() {
    const value = this.#readTagged(this.#byte());
    const isBuffer = typeof value === 'object' && (native.types.isArrayBuffer(value) || native.types.isSharedArrayBuffer(value));
    return isBuffer && this.#sees(TAGS.view) ? this.#view(value) : value;
  }

  readHeader() {
    this.#version = this.#sees(TAGS.version) ? this.#varint() : 0;
    if (this.#version < 13 || this.#version > VERSION) {
      throw new Error('Unable to deserialize cloned data due to invalid or unsupported version.');
    }
    return true;
  }

  readUint64() {
    const number = this.#varint();
    return [Math.floor(number / 2 ** 32), number >>> 0];
  }

  // Returns the offset of so many bytes, and passes over them.
  _readRawBytes(size) {
    if (this.#offset + size > this.#bytes.length) throw damaged();
    this.#offset += size;
    return this.#offset - size;
  }

  readUint32() { return this.#varint(); }
  readDouble() { return new Float64Array(this.#take(8).slice().buffer)[0]; }
  getWireFormatVersion() { return this.#version; }
  transferArrayBuffer(id, buffer) { this.#transferred.set(id, buffer); }
}

module.exports = Deserializer;
