'use strict';
const native = require('native');
const { encode } = require('./encodings');
const { bytesOf, toBuffer } = require('./memory');
const { processObject } = require('./process');
const { ERROR_TAGS, ERROR_TYPES, REGEXP_FLAGS, TAGS, VERSION, VIEW_TAGS } = require('./wire');

const { types } = native;
const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag).get;
const BOXES = [
  [types.isBooleanObject, Boolean],
  [types.isNumberObject, Number],
  [types.isStringObject, String],
  [types.isBigIntObject, BigInt],
];

const viewTypeOf = (view) => typedArrayName.call(view) ?? 'DataView';
const unbox = (value) => BOXES.find(([isBox]) => isBox(value))?.[1].prototype.valueOf.call(value);

class Serializer {
  #bytes = new Uint8Array(256);
  #length = 0;
  #ids = new Map();
  #transferred = new Map();
  #viewsAreHostObjects = false;

  #makeRoom(size) {
    if (this.#length + size > this.#bytes.length) this.#bytes = new Uint8Array(this.#bytes.buffer.transfer(2 * (this.#length + size)));
  }

  #byte(byte) {
    this.#makeRoom(1);
    this.#bytes[this.#length++] = byte;
  }

  #varint(number) {
    let rest = number;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.#byte(rest % 0x80 + 0x80);
    this.#byte(rest);
  }

  #tagged(tag, ...numbers) {
    this.#byte(tag);
    for (const number of numbers) this.#varint(number);
  }

  #string(text) {
    const isWide = /[\u0100-\uffff]/.test(text);
    const bytes = encode(text, isWide ? 'utf16le' : 'latin1');
    const lengthSize = Math.max(Math.ceil((32 - Math.clz32(bytes.length)) / 7), 1);
    if (isWide && (this.#length + 1 + lengthSize) % 2 === 1) this.#byte(TAGS.padding);
    this.#tagged(isWide ? TAGS.utf16 : TAGS.latin1, bytes.length);
    this.writeRawBytes(bytes);
  }

  #bigint(tag, value) {
    const digits = [];
    for (let rest = value < 0n ? -value : value; rest > 0n; rest >>= 64n) digits.push(BigInt.asUintN(64, rest));
    this.#tagged(tag, digits.length * 8 * 2 + Number(value < 0n));
    this.writeRawBytes(BigUint64Array.from(digits));
  }

  #double(tag, value) {
    this.#byte(tag);
    this.writeDouble(value);
  }

  #refuse(value) {
    const shown = typeof value === 'object' ? `#<${value.constructor?.name ?? 'Object'}>` : String(value);
    throw new this._getDataCloneError(`${shown} could not be cloned.`);
  }

  #value(value) {
    if (value === undefined || value === null || typeof value === 'boolean') this.#byte(TAGS[value]);
    else if (typeof value === 'string') this.#string(value);
    else if (typeof value === 'bigint') this.#bigint(TAGS.bigint, value);
    else if (Object.is(value, typeof value === 'number' && value | 0)) this.#tagged(TAGS.int32, (value << 1 ^ value >> 31) >>> 0);
    else if (typeof value === 'number') this.#double(TAGS.double, value);
    else if (typeof value !== 'object') this.#refuse(value);
    else if (this.#ids.has(value)) this.#tagged(TAGS.reference, this.#ids.get(value));
    else this.#object(value);
  }

  #object(value) {
    if (ArrayBuffer.isView(value) && !this.#viewsAreHostObjects) this.#value(value.buffer);
    this.#ids.set(value, this.#ids.size);
    if (this._isHostObject(value)) this.#hostObject(value);
    else if (types.isPlain(value) || value === processObject.env) this.#plain(value);
    else if (types.isProxy(value)) this.#refuse(value);
    else if (Array.isArray(value)) this.#array(value);
    else if (ArrayBuffer.isView(value)) this.#view(value);
    else if (types.isArrayBuffer(value)) this.#buffer(value);
    else if (types.isMap(value)) this.#collection(value, TAGS.map, TAGS.mapEnd);
    else if (types.isSet(value)) this.#collection(value, TAGS.set, TAGS.setEnd);
    else if (types.isDate(value)) this.#double(TAGS.date, Date.prototype.getTime.call(value));
    else if (types.isRegExp(value)) this.#regExp(value);
    else if (types.isNativeError(value)) this.#error(value);
    else this.#box(value, unbox(value));
  }

  #properties(value, keys) {
    for (const key of keys) {
      this.#value(/^(0|[1-9]\d{0,8})$/.test(key) ? Number(key) : key);
      this.#value(value[key]);
    }
    return keys.length;
  }

  #plain(value) {
    this.#byte(TAGS.object);
    this.#tagged(TAGS.objectEnd, this.#properties(value, Object.keys(value)));
  }

  #array(value) {
    const keys = Object.keys(value);
    const { length } = value;
    const isDense = length === 0 || keys[length - 1] === `${length - 1}`;
    this.#tagged(isDense ? TAGS.denseArray : TAGS.sparseArray, length);
    for (let i = 0; isDense && i < length; i++) this.#value(value[i]);
    this.#tagged(isDense ? TAGS.denseArrayEnd : TAGS.sparseArrayEnd, this.#properties(value, isDense ? keys.slice(length) : keys), length);
  }

  #view(value) {
    this.#tagged(TAGS.view, VIEW_TAGS[viewTypeOf(value)], value.byteOffset, value.byteLength, 0);
  }

  #hostObject(value) {
    this.#byte(TAGS.hostObject);
    this._writeHostObject(value);
  }

  #buffer(value) {
    if (this.#transferred.has(value)) return this.#tagged(TAGS.transferredBuffer, this.#transferred.get(value));
    this.#tagged(TAGS.arrayBuffer, value.byteLength);
    return this.writeRawBytes(value);
  }

  #collection(value, start, end) {
    const [items] = native.entriesOf(value);
    this.#byte(start);
    for (const item of items) this.#value(item);
    this.#tagged(end, items.length);
  }

  #regExp({ source, flags }) {
    this.#byte(TAGS.regExp);
    this.#string(source);
    this.#varint([...flags].reduce((bits, flag) => bits | 1 << REGEXP_FLAGS.indexOf(flag), 0));
  }

  #error(value) {
    const field = (name, content) => {
      this.#byte(ERROR_TAGS[name]);
      this.#value(content);
    };
    this.#byte(TAGS.error);
    if (value.name in ERROR_TYPES) this.#byte(ERROR_TAGS[value.name]);
    if (Object.hasOwn(value, 'message')) field('message', `${value.message}`);
    if (typeof value.stack === 'string') field('stack', value.stack);
    if (Object.hasOwn(value, 'cause')) field('cause', value.cause);
    this.#byte(ERROR_TAGS.end);
  }

  #box(value, content) {
    if (content === undefined) this.#refuse(value);
    if (typeof content === 'boolean') this.#byte(content ? TAGS.trueObject : TAGS.falseObject);
    if (typeof content === 'number') this.#double(TAGS.numberObject, content);
    if (typeof content === 'bigint') this.#bigint(TAGS.bigintObject, content);
    if (typeof content === 'string') {
      this.#byte(TAGS.stringObject);
      this.#string(content);
    }
  }

  writeValue(value) {
    this.#value(value);
    return true;
  }

  writeRawBytes(source) {
    this.#makeRoom(source.byteLength);
    this.#bytes.set(bytesOf(source), this.#length);
    this.#length += source.byteLength;
  }

  releaseBuffer() {
    const written = this.#bytes.slice(0, this.#length);
    this.#length = 0;
    return toBuffer(written);
  }

  writeHeader() { this.#tagged(TAGS.version, VERSION); }
  writeUint32(value) { this.#varint(value >>> 0); }
  writeUint64(high, low) { this.#varint((high >>> 0) * 2 ** 32 + (low >>> 0)); }
  writeDouble(value) { this.writeRawBytes(Float64Array.of(value)); }
  transferArrayBuffer(id, buffer) { this.#transferred.set(buffer, id); }
  _isHostObject(value) { return this.#viewsAreHostObjects && ArrayBuffer.isView(value); }
  _setTreatArrayBufferViewsAsHostObjects(areHostObjects) { this.#viewsAreHostObjects = areHostObjects; }
}

module.exports = Serializer;
