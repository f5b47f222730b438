// OpenSSL's errors, and the ways in which it takes and gives data.
'use strict';
const native = require('native');
const { bytesOf, textIn } = require('../internal/memory');

const { c, stringAt, addressOf } = native;
const LIBRARY_PREFIXES = {
  3: 'OSSL_BN', 4: 'OSSL_RSA', 5: 'OSSL_DH', 6: 'OSSL_EVP', 9: 'OSSL_PEM', 11: 'OSSL_X509', 13: 'OSSL_ASN1', 15: 'OSSL_CRYPTO',
  16: 'OSSL_EC', 20: 'SSL', 32: 'OSSL_BIO', 34: 'OSSL_X509V3', 35: 'OSSL_PKCS12',
};

function describeError(number) {
  const text = new Uint8Array(256);
  c.ERR_error_string_n(number, text, text.length);
  return textIn(text);
}

// Empties OpenSSL's queue of errors into an Error. The message serves if the queue is empty.
function takeError(message = 'Operation failed') {
  const first = c.ERR_get_error();
  if (first === 0) return new Error(message);
  const error = new Error(describeError(first));
  for (let next; (next = c.ERR_get_error()) !== 0;) (error.opensslErrorStack ??= []).unshift(describeError(next));
  const library = stringAt(c.ERR_lib_error_string(first));
  const reason = stringAt(c.ERR_reason_error_string(first));
  if (library) error.library = library;
  if (reason) {
    error.reason = reason;
    error.code = `ERR_${LIBRARY_PREFIXES[first >>> 23] ?? 'OSSL'}_${reason.toUpperCase().replaceAll(' ', '_')}`;
  }
  return error;
}

// Throws unless a status is one of success.
function succeed(status, message) {
  if (status <= 0) throw takeError(message);
}

// Returns an address, or throws if it is null.
function made(address, message) {
  if (address === 0) throw takeError(message);
  return address;
}

// Runs work(keep). Whatever is given to keep(address, free) is freed afterwards, and errors left in the queue are dropped.
function scoped(work) {
  const kept = [];
  try {
    return work((address, free) => {
      if (address !== 0) kept.push(() => free(address));
      return address;
    });
  } finally {
    while (kept.length > 0) kept.pop()();
    c.ERR_clear_error();
  }
}

const newQueue = () => made(c.BIO_new(c.BIO_s_mem()));

function drain(queue) {
  const bytes = new Uint8Array(c.BIO_ctrl_pending(queue));
  c.BIO_read(queue, bytes, bytes.length);
  return bytes;
}

// Returns what use(bio) returns, where the BIO holds the bytes.
function reading(bytes, use) {
  const queue = newQueue();
  try {
    c.BIO_write(queue, bytes, bytes.length);
    return use(queue);
  } finally {
    c.BIO_free(queue);
  }
}

// Returns the bytes that write(bio) writes.
const written = (write) => reading(new Uint8Array(0), (queue) => {
  write(queue);
  return drain(queue);
});

const printed = (write) => native.decodeUtf8(written(write));

// Returns a pointer to a pointer to the bytes, which it holds.
const cursorAt = (bytes) => Object.assign(Uint32Array.of(addressOf(bytes)), { bytes });

// Returns the DER that one of the functions named i2d makes of an object.
function toDer(i2d, object) {
  const size = i2d(object, null);
  succeed(size);
  const der = new Uint8Array(size);
  i2d(object, cursorAt(der));
  return der;
}

// Returns what fill(bytes, size) puts in that much room, where size holds the room before and the length after.
function filled(room, fill) {
  const bytes = new Uint8Array(room);
  const size = Uint32Array.of(room);
  succeed(fill(bytes, size));
  return size[0] === room ? bytes : bytes.slice(0, size[0]);
}

const copyAt = (address, size) => new Uint8Array(native.memoryAt(address, size)).slice();
const itemsOf = (stack) => Array.from({ length: Math.max(c.OPENSSL_sk_num(stack), 0) }, (_, i) => c.OPENSSL_sk_value(stack, i));

function newNumber(data) {
  const bytes = bytesOf(data);
  return made(c.BN_bin2bn(bytes, bytes.length, null));
}

function numberBytes(number, size = Math.ceil(c.BN_num_bits(number) / 8)) {
  const bytes = new Uint8Array(size);
  if (c.BN_bn2binpad(number, bytes, size) < 0) throw takeError();
  return bytes;
}

// Returns a function that finds an algorithm by any of its names, or else 0. What it finds is kept for good.
function finder(fetch, findLegacy, nameOf) {
  const found = new Map();
  const find = (name) => scoped(() => {
    const algorithm = fetch(null, name, null);
    const legacy = algorithm ? 0 : findLegacy(name);
    return legacy ? fetch(null, nameOf(legacy), null) : algorithm;
  });
  return (name) => {
    if (!found.has(name)) found.set(name, find(name));
    return found.get(name);
  };
}

module.exports = {
  copyAt, cursorAt, drain, filled, finder, itemsOf, made, newNumber, newQueue, numberBytes, printed, reading, scoped, succeed, takeError,
  toDer, written,
};
