// AES for crypto.subtle. Each function that runs a cipher returns the parts of its result.
'use strict';
const { binding } = require('../bindings');
const { encode } = require('../internal/encodings');
const { bytesOf, concatenate } = require('../internal/memory');
const { CipherBase } = require('./ciphers');
const { jobClass } = require('./jobs');

const BLOCK = 16;

function start(encrypts, ...settings) {
  const cipher = new CipherBase(encrypts);
  cipher.initiv(...settings);
  return cipher;
}

const runThrough = (cipher, data) => [cipher.update(data), cipher.final()];

// Only the counter's last bits count, and they wrap round, where OpenSSL would carry.
function runCounter(name, key, data, counter, bits) {
  const period = 1n << BigInt(bits);
  const first = counter.reduce((number, byte) => (number << 8n) + BigInt(byte), 0n);
  const blocks = BigInt(Math.ceil(data.length / BLOCK));
  if (blocks > period) throw new Error('Cipher job failed');
  const beforeWrap = Math.min(Number(period - (first % period)) * BLOCK, data.length);
  const wrapped = encode((first - (first % period)).toString(16).padStart(2 * BLOCK, '0'), 'hex');
  return [
    ...runThrough(start(true, name, key, counter), data.subarray(0, beforeWrap)),
    ...runThrough(start(true, name, key, wrapped), data.subarray(beforeWrap)),
  ];
}

// The tag is given to decrypt, and its size to encrypt.
function runGcm(name, key, data, iv, tag, additionalData) {
  const encrypts = typeof tag === 'number';
  const cipher = start(encrypts, name, key, iv, encrypts ? tag : tag.byteLength);
  if (!encrypts) cipher.setAuthTag(tag);
  if (additionalData) cipher.setAAD(additionalData);
  return [...runThrough(cipher, data), cipher.getAuthTag() ?? []];
}

const AESCipherJob = jobClass('CIPHERREQUEST', (direction, key, input, variant, iv, ...rest) => () => {
  const { kWebCryptoCipherEncrypt, kKeyVariantAES_CBC_128, kKeyVariantAES_GCM_128, kKeyVariantAES_KW_128 } = binding('crypto');
  const WRAPPING_IV = new Uint8Array(8).fill(0xa6); // RFC 3394
  const encrypts = direction === kWebCryptoCipherEncrypt;
  const data = bytesOf(input);
  const bits = 8 * key.secret.length;
  let parts;
  if (variant >= kKeyVariantAES_KW_128) parts = runThrough(start(encrypts, `id-aes${bits}-wrap`, key, WRAPPING_IV), data);
  else if (variant >= kKeyVariantAES_GCM_128) parts = runGcm(`aes-${bits}-gcm`, key, data, iv, ...rest);
  else if (variant >= kKeyVariantAES_CBC_128) parts = runThrough(start(encrypts, `aes-${bits}-cbc`, key, iv), data);
  else parts = runCounter(`aes-${bits}-ctr`, key, data, bytesOf(iv), ...rest);
  return concatenate(parts).buffer;
});

module.exports = { AESCipherJob };
