// Keys from passwords and from other keys.
'use strict';
const { c } = require('native');
const { coded } = require('../internal/errors');
const { digestNamed, hmacOf } = require('./hashes');
const { jobClass } = require('./jobs');
const { succeed, takeError } = require('./openssl');

const MOST_HKDF_BLOCKS = 255;

function derived(size, fill) {
  const bytes = new Uint8Array(size);
  if (size > 0) succeed(fill(bytes), 'Deriving bits failed');
  return bytes.buffer;
}

const PBKDF2Job = jobClass('PBKDF2REQUEST', (password, salt, rounds, size, name) => {
  const digest = digestNamed(name);
  const fill = (out) => c.PKCS5_PBKDF2_HMAC(password, password.byteLength, salt, salt.byteLength, rounds, digest, size, out);
  return () => derived(size, fill);
});

const ScryptJob = jobClass('SCRYPTREQUEST', (password, salt, N, r, p, mostMemory, size) => {
  // Without a place for the key, only the parameters are checked.
  if (c.EVP_PBE_scrypt(null, 0, null, 0, N, r, p, mostMemory, null, 0) !== 1) {
    const reason = c.ERR_peek_error() ? `: ${takeError().message}` : '';
    throw coded('ERR_CRYPTO_INVALID_SCRYPT_PARAMS', `Invalid scrypt params${reason}`, RangeError);
  }
  const fill = (out) => c.EVP_PBE_scrypt(password, password.byteLength, salt, salt.byteLength, N, r, p, mostMemory, out, size);
  return () => derived(size, fill);
});

// RFC 5869. OpenSSL's own refuses an empty key, which Node takes.
const HKDFJob = jobClass('DERIVEBITSREQUEST', (name, key, salt, info, size) => {
  const blockSize = c.EVP_MD_get_size(digestNamed(name));
  if (size > MOST_HKDF_BLOCKS * blockSize) throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError);
  return () => {
    const { secret } = key[require('node:internal/crypto/util').kHandle];
    const extracted = hmacOf(name, salt, secret);
    const out = new Uint8Array(size);
    let block = new Uint8Array(0);
    for (let done = 0; done < size; done += blockSize) {
      block = hmacOf(name, extracted, block, info, Uint8Array.of(1 + done / blockSize));
      out.set(block.subarray(0, size - done), done);
    }
    return out.buffer;
  };
});

module.exports = { HKDFJob, PBKDF2Job, ScryptJob };
