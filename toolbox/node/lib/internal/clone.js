// The structured clone of HTML, within one process.
'use strict';
const native = require('native');
const { binding, node } = require('../bindings');

const { types } = native;
const symbols = binding('symbols');
const { privateSymbols, constants } = binding('util');
const TRANSFER_MODE = privateSymbols.transfer_mode_private_symbol;
const ERROR_TYPES = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag).get;
const BOXES = [[types.isBooleanObject, Boolean], [types.isNumberObject, Number], [types.isStringObject, String], [types.isBigIntObject, BigInt]];

const library = { createObject: undefined, isPort: undefined, movePort: undefined };

const cloneError = (message) => new node.perContext.DOMException(message, 'DataCloneError');
const viewTypeOf = (view) => typedArrayName.call(view) ?? 'DataView';
const unbox = (value) => BOXES.find(([isBox]) => isBox(value))?.[1].prototype.valueOf.call(value);

function describeUnclonable(value) {
  return `${typeof value === 'object' ? `#<${value.constructor?.name ?? 'Object'}>` : String(value)} could not be cloned.`;
}

class Cloner {
  #copies = new Map();
  ports = [];

  constructor(transferred) {
    this.transferred = new Set(transferred);
    if (this.transferred.size < transferred.length) throw cloneError('Transfer list contains duplicate ArrayBuffer');
    for (const value of transferred) {
      const canMove = types.isArrayBuffer(value) || library.isPort(value) || value[TRANSFER_MODE] & constants.kTransferable;
      if (!canMove) throw cloneError('Found invalid object in transferList');
      if (value.detached) throw cloneError('An ArrayBuffer is detached and could not be cloned');
      for (const inner of value[symbols.messaging_transfer_list_symbol]?.() ?? []) this.transferred.add(inner);
    }
  }

  clone(value) {
    if (typeof value === 'function' || typeof value === 'symbol') throw cloneError(describeUnclonable(value));
    if (typeof value !== 'object' || value === null) return value;
    return this.#copies.get(value) ?? this.#copy(value);
  }

  // Returns the clone of the whole, once what is transferred has been taken from its owners.
  finish(value) {
    const result = this.clone(value);
    for (const moved of this.transferred) {
      if (library.isPort(moved)) this.ports.push(this.clone(moved));
      else if (types.isArrayBuffer(moved) && !moved[privateSymbols.untransferable_object_private_symbol]) moved.transfer(0);
    }
    return result;
  }

  #note(value, copy) {
    this.#copies.set(value, copy);
    return copy;
  }

  #copy(value) {
    if (library.isPort(value)) return this.#note(value, this.#movePort(value));
    if (value[TRANSFER_MODE] !== undefined) return this.#copyOfLibrary(value);
    if (types.isPlain(value)) return value[symbols.messaging_clone_symbol]?.() ?? this.#copyProperties(value, {});
    if (types.isProxy(value) && value !== globalThis.process.env) throw cloneError('#<Object> could not be cloned.');
    if (Array.isArray(value)) return this.#copyProperties(value, new Array(value.length));
    if (types.isMap(value) || types.isSet(value)) return this.#copyCollection(value);
    if (types.isNativeError(value)) return this.#copyError(value);
    if (types.isProxy(value) || binding('types').isArgumentsObject(value)) return this.#copyProperties(value, {});
    return this.#note(value, this.#copyLeaf(value));
  }

  #movePort(port) {
    if (!this.transferred.has(port)) throw cloneError('Object that needs transfer was found in message but not listed in transferList');
    return library.movePort(port);
  }

  #copyLeaf(value) {
    if (types.isDate(value)) return new Date(Date.prototype.getTime.call(value));
    if (types.isRegExp(value)) return new RegExp(value.source, value.flags);
    if (types.isSharedArrayBuffer(value)) return value;
    if (types.isArrayBuffer(value)) return new Uint8Array(value).slice().buffer;
    if (ArrayBuffer.isView(value)) return new globalThis[viewTypeOf(value)](this.clone(value.buffer), value.byteOffset, value.length ?? value.byteLength);
    if (unbox(value) !== undefined) return Object(unbox(value));
    throw cloneError(describeUnclonable(value));
  }

  #copyProperties(value, copy) {
    this.#note(value, copy);
    for (const key of Object.keys(value)) {
      const cloned = this.clone(value[key]);
      if (key in Object.prototype) Object.defineProperty(copy, key, { value: cloned, writable: true, enumerable: true, configurable: true });
      else copy[key] = cloned;
    }
    return copy;
  }

  #copyCollection(value) {
    const [items, arePairs] = native.entriesOf(value);
    const copy = this.#note(value, arePairs ? new Map() : new Set());
    for (let i = 0; i < items.length; i++) {
      if (arePairs) copy.set(this.clone(items[i]), this.clone(items[++i]));
      else copy.add(this.clone(items[i]));
    }
    return copy;
  }

  #copyError(value) {
    const Type = ERROR_TYPES[value.name] ?? Error;
    const copy = this.#note(value, Object.hasOwn(value, 'message') ? new Type(value.message) : new Type());
    copy.stack = value.stack;
    if (Object.hasOwn(value, 'cause')) Object.defineProperty(copy, 'cause', { value: this.clone(value.cause), writable: true, configurable: true });
    return copy;
  }

  // An object of Node's library says itself what its copy is made from.
  #copyOfLibrary(value) {
    const isMoved = this.transferred.has(value);
    if (!isMoved && !(value[TRANSFER_MODE] & constants.kCloneable)) throw cloneError('Cannot clone object of unsupported type.');
    const { data, deserializeInfo } = value[isMoved ? symbols.messaging_transfer_symbol : symbols.messaging_clone_symbol]();
    const copy = this.#note(value, library.createObject(deserializeInfo));
    copy[symbols.messaging_deserialize_symbol](this.clone(data));
    return copy;
  }
}

module.exports = { Cloner, ERROR_TYPES, describeUnclonable, library, unbox, viewTypeOf };
