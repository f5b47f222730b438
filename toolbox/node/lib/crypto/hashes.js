// Digests and HMAC.
'use strict';
const { c, types } = require('native');
const { binding } = require('../bindings');
const { decode, encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { bytesOf, disown, own } = require('../internal/memory');
const { jobClass } = require('./jobs');
const { filled, finder, made, printed, succeed } = require('./openssl');

const LONGEST_DIGEST = 64;
const USUAL_XOF_SIZES = { shake128: 16, shake256: 32 };

const findDigest = finder(c.EVP_MD_fetch, c.EVP_get_digestbyname, c.EVP_MD_get0_name);

function digestNamed(name, message = `Invalid digest: ${name}`) {
  const digest = findDigest(name);
  if (digest === 0) throw coded('ERR_CRYPTO_INVALID_DIGEST', message, TypeError);
  return digest;
}

// A secret is the handle of a KeyObject, or bytes.
const secretBytes = (secret) => (secret instanceof binding('crypto').KeyObjectHandle ? secret.secret : bytesOf(secret));

class Hash {
  #algorithm;
  #context;
  #size;
  #result;

  // The source is a name, or a Hash to copy.
  constructor(source, size) {
    const isCopy = typeof source !== 'string';
    this.#algorithm = isCopy ? source.#algorithm : findDigest(source);
    if (this.#algorithm === 0) throw new Error('Digest method not supported');
    this.#context = own(this, made(c.EVP_MD_CTX_new()), c.EVP_MD_CTX_free);
    succeed(isCopy ? c.EVP_MD_CTX_copy_ex(this.#context, source.#context) : c.EVP_DigestInit_ex(this.#context, this.#algorithm, null));
    const usualSize = c.EVP_MD_get_size(this.#algorithm) || Hash.#usualXofSize(this.#algorithm);
    this.#size = size ?? usualSize;
    if (this.#size !== usualSize && !c.EVP_MD_xof(this.#algorithm)) {
      throw coded('ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH', 'error:030000B2:digital envelope routines::not XOF or invalid length');
    }
  }

  static #usualXofSize(algorithm) {
    const type = c.EVP_MD_get_type(algorithm);
    return Object.entries(USUAL_XOF_SIZES).find(([name]) => c.EVP_MD_get_type(findDigest(name)) === type)?.[1] ?? 0;
  }

  update(data, encoding) {
    const bytes = typeof data === 'string' ? encode(data, encoding) : data;
    return this.#context !== 0 && c.EVP_DigestUpdate(this.#context, bytes, bytes.byteLength) === 1;
  }

  #finish() {
    const result = new Uint8Array(this.#size);
    if (!c.EVP_MD_xof(this.#algorithm)) succeed(c.EVP_DigestFinal_ex(this.#context, result, null));
    else if (this.#size > 0) succeed(c.EVP_DigestFinalXOF(this.#context, result, this.#size));
    disown(this);
    c.EVP_MD_CTX_free(this.#context);
    this.#context = 0;
    return result;
  }

  // A stream asks at its end, and its user may ask again.
  digest(encoding) {
    this.#result ??= this.#finish();
    return decode(this.#result.slice(), encoding, 'buffer');
  }
}

class Hmac {
  #context = 0;

  init(name, secret) {
    const digest = digestNamed(name);
    const key = secretBytes(secret);
    this.#context = own(this, made(c.HMAC_CTX_new()), c.HMAC_CTX_free);
    succeed(c.HMAC_Init_ex(this.#context, key, key.length, digest, null));
  }

  update(data, encoding) {
    const bytes = encode(data, encoding);
    return this.#context !== 0 && c.HMAC_Update(this.#context, bytes, bytes.length) === 1;
  }

  digest(encoding) {
    if (this.#context === 0) return decode(new Uint8Array(0), encoding, 'buffer');
    const result = filled(LONGEST_DIGEST, (bytes, size) => c.HMAC_Final(this.#context, bytes, size));
    disown(this);
    c.HMAC_CTX_free(this.#context);
    this.#context = 0;
    return decode(result, encoding, 'buffer');
  }
}

function hashOf(name, data, encoding) {
  const hash = new Hash(name);
  hash.update(data);
  return hash.digest(encoding);
}

function hmacOf(name, secret, ...parts) {
  const hmac = new Hmac();
  hmac.init(name, secret);
  for (const part of parts) hmac.update(part);
  return hmac.digest();
}

function oneShotDigest(name, id, cache, data, encoding) {
  if (findDigest(name) === 0) throw new Error(`Digest method ${name} is not supported`);
  return hashOf(name, data, encoding);
}

const areEqual = (a, b) => a.byteLength === b.byteLength && c.CRYPTO_memcmp(a, b, a.byteLength) === 0;

function timingSafeEqual(buf1, buf2) {
  for (const [name, value] of Object.entries({ buf1, buf2 })) {
    if (ArrayBuffer.isView(value) || types.isArrayBuffer(value) || types.isSharedArrayBuffer(value)) continue;
    const message = `The "${name}" argument must be an instance of ArrayBuffer, Buffer, TypedArray, or DataView.`;
    throw coded('ERR_INVALID_ARG_TYPE', message, TypeError);
  }
  if (buf1.byteLength !== buf2.byteLength) {
    throw coded('ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'Input buffers must have the same byte length', RangeError);
  }
  return areEqual(buf1, buf2);
}

const HashJob = jobClass('HASHREQUEST', (name, data) => () => hashOf(name, data).buffer);

const HmacJob = jobClass('SIGNREQUEST', (mode, name, secret, data, signature) => () => {
  const mac = hmacOf(name, secret, data);
  return mode === binding('crypto').kSignJobModeSign ? mac.buffer : areEqual(mac, signature);
});

const getHashes = () => printed(c.list_digests).trim().split(' ').filter(findDigest);

module.exports = {
  Hash, HashJob, Hmac, HmacJob, areEqual, digestNamed, findDigest, getHashes, hashOf, hmacOf, oneShotDigest, secretBytes, timingSafeEqual,
};
