// The structured clone of HTML. A message is in V8's format, with what else can be sent as that format's host objects.
'use strict';
const native = require('native');
const { binding, node } = require('../bindings');
const Deserializer = require('./deserializer');
const Serializer = require('./serializer');

const { types } = native;
const symbols = binding('symbols');
const { privateSymbols, constants } = binding('util');
const TRANSFER_MODE = privateSymbols.transfer_mode_private_symbol;
const [PORT, SHARED, OF_LIBRARY, BLOB, LOCAL] = [0, 1, 2, 3, 4];

const library = { createObject: undefined };
const locals = new Map(); // handles of bindings that are on their way, which cannot leave the thread
let localCount = 0;

const ports = () => require('./ports');

function CloneError(message) {
  return new node.perContext.DOMException(message, 'DataCloneError');
}

class MessageWriter extends Serializer {
  _getDataCloneError = CloneError;
  #transferred;

  constructor(transferred) {
    super();
    this.#transferred = new Set(transferred);
    if (this.#transferred.size < transferred.length) throw new CloneError('Transfer list contains duplicate ArrayBuffer');
    for (const value of transferred) {
      const canMove = types.isArrayBuffer(value) || ports().isPort(value) || value[TRANSFER_MODE] & constants.kTransferable;
      if (!canMove) throw new CloneError('Found invalid object in transferList');
      if (value.detached) throw new CloneError('An ArrayBuffer is detached and could not be cloned');
      for (const inner of value[symbols.messaging_transfer_list_symbol]?.() ?? []) this.#transferred.add(inner);
    }
  }

  _isHostObject(value) {
    if (types.isNativeError(value)) return value[TRANSFER_MODE] !== undefined;
    if (!types.isPlain(value)) return types.isSharedArrayBuffer(value);
    return value[TRANSFER_MODE] !== undefined || symbols.messaging_clone_symbol in value || ports().isPort(value);
  }

  // An object of Node's library says itself what its copy is made from.
  #describeOfLibrary(value) {
    const isMoved = this.#transferred.has(value);
    if (!isMoved && !(value[TRANSFER_MODE] & constants.kCloneable)) throw new CloneError('Cannot clone object of unsupported type.');
    const { data, deserializeInfo } = value[isMoved ? symbols.messaging_transfer_symbol : symbols.messaging_clone_symbol]();
    return [OF_LIBRARY, deserializeInfo, data];
  }

  #describe(value) {
    if (types.isSharedArrayBuffer(value)) return [SHARED, native.lendShared(value), value.byteLength];
    if (ports().isPort(value)) {
      if (this.#transferred.has(value)) return [PORT, ...ports().addressesOf(value)];
      throw new CloneError('Object that needs transfer was found in message but not listed in transferList');
    }
    if (value[TRANSFER_MODE] !== undefined) return this.#describeOfLibrary(value);
    if (value instanceof binding('blob').BlobHandle) return [BLOB, value.bytes.slice()];
    locals.set(++localCount, value[symbols.messaging_clone_symbol]());
    return [LOCAL, binding('worker').threadId, localCount];
  }

  _writeHostObject(value) {
    this.writeValue(this.#describe(value));
  }

  // Returns the message, once what is transferred has been taken from its owners.
  write(data) {
    const moved = [...this.#transferred];
    const movedPorts = moved.filter((value) => ports().isPort(value));
    this.writeHeader();
    this.writeValue([data, movedPorts]);
    movedPorts.forEach((port) => ports().letGo(port));
    for (const value of moved) {
      if (types.isArrayBuffer(value) && !value[privateSymbols.untransferable_object_private_symbol]) value.transfer(0);
    }
    return this.releaseBuffer();
  }
}

class MessageReader extends Deserializer {
  _readHostObject() {
    const [kind, first, second] = this.readValue();
    if (kind === SHARED) return native.borrowShared(first, second);
    if (kind === PORT) return ports().newPort(first, second);
    if (kind === BLOB) return new (binding('blob').BlobHandle)(first);
    if (kind === OF_LIBRARY) {
      const object = library.createObject(first);
      object[symbols.messaging_deserialize_symbol](second);
      return object;
    }
    if (first !== binding('worker').threadId) throw new CloneError('In vsh, this object cannot be sent to another thread.');
    const handle = locals.get(second);
    locals.delete(second);
    return handle;
  }
}

const writeMessage = (data, transferred) => new MessageWriter(transferred).write(data);

// Returns the data, and the ports that came with it.
function readMessage(bytes) {
  const reader = new MessageReader(bytes);
  reader.readHeader();
  return reader.readValue();
}

module.exports = { library, readMessage, writeMessage };
