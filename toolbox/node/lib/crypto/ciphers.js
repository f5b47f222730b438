// Symmetric ciphers.
'use strict';
const { c, stringAt } = require('native');
const { encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { bytesOf, disown, own, toBuffer } = require('../internal/memory');
const { secretBytes } = require('./hashes');
const { finder, made, printed, scoped, succeed, takeError } = require('./openssl');

const MODES = { 0: 'stream', 1: 'ecb', 2: 'cbc', 3: 'cfb', 4: 'ofb', 5: 'ctr', 6: 'gcm', 7: 'ccm', 0x10001: 'xts', 0x10002: 'wrap' };
const [SET_IV_LENGTH, GET_TAG, SET_TAG] = [0x9, 0x10, 0x11];
const NID_CHACHA20_POLY1305 = 1018;
const BLOCK = 16;
const GCM_TAG_SIZES = [4, 8, 12, 13, 14, 15, 16];
const NOT_GIVEN = -1;

const findCipher = finder(c.EVP_CIPHER_fetch, c.EVP_get_cipherbyname, c.EVP_CIPHER_get0_name);
const modeOf = (cipher) => (c.EVP_CIPHER_get_nid(cipher) === NID_CHACHA20_POLY1305 ? 'poly1305' : MODES[c.EVP_CIPHER_get_mode(cipher)]);
const isAuthenticated = (mode) => mode === 'gcm' || mode === 'ccm' || mode === 'poly1305';
const badIv = () => coded('ERR_CRYPTO_INVALID_IV', 'Invalid initialization vector', TypeError);
const badTag = (size) => coded('ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${size}`, TypeError);

function cipherNamed(name) {
  const cipher = findCipher(name);
  if (cipher === 0) throw coded('ERR_CRYPTO_UNKNOWN_CIPHER', 'Unknown cipher');
  return cipher;
}

class CipherBase {
  #encrypts;
  #context = 0;
  #mode;
  #tagSize;
  #tag;
  #longestMessage = Infinity;
  #isAuthentic = false; // of CCM, which knows after its one update

  constructor(encrypts) {
    this.#encrypts = encrypts;
  }

  #control(command, size, data) {
    return scoped(() => c.EVP_CIPHER_CTX_ctrl(this.#context, command, size, data) > 0);
  }

  #prepareAuthentication(name, ivSize, tagSize) {
    if (!this.#control(SET_IV_LENGTH, ivSize, null)) throw badIv();
    if (this.#mode === 'gcm') {
      if (tagSize !== NOT_GIVEN && !GCM_TAG_SIZES.includes(tagSize)) throw badTag(tagSize);
      this.#tagSize = tagSize === NOT_GIVEN ? undefined : tagSize;
      return;
    }
    if (this.#mode === 'ccm') {
      if (tagSize === NOT_GIVEN) throw coded('ERR_CRYPTO_INVALID_AUTH_TAG', `authTagLength required for ${name}`, TypeError);
      this.#longestMessage = 2 ** (8 * (15 - ivSize)) - 1;
    }
    this.#tagSize = tagSize === NOT_GIVEN ? BLOCK : tagSize;
    if (!this.#control(SET_TAG, this.#tagSize, null)) throw badTag(tagSize);
  }

  initiv(name, secret, iv, tagSize = NOT_GIVEN) {
    const cipher = cipherNamed(name);
    const key = secretBytes(secret);
    const ivSize = iv?.byteLength ?? 0;
    this.#mode = modeOf(cipher);
    if (isAuthenticated(this.#mode) ? ivSize === 0 : ivSize !== c.EVP_CIPHER_get_iv_length(cipher)) throw badIv();
    this.#context = own(this, made(c.EVP_CIPHER_CTX_new()), c.EVP_CIPHER_CTX_free);
    succeed(c.EVP_CipherInit_ex(this.#context, cipher, null, null, null, this.#encrypts));
    if (isAuthenticated(this.#mode)) this.#prepareAuthentication(name, ivSize, tagSize);
    if (key.length !== c.EVP_CIPHER_get_key_length(cipher)) throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError);
    succeed(c.EVP_CipherInit_ex(this.#context, null, null, key, ivSize ? iv : null, this.#encrypts));
  }

  #checkLength(size) {
    if (size > this.#longestMessage) throw coded('ERR_CRYPTO_INVALID_MESSAGELEN', 'Invalid message length', RangeError);
  }

  setAAD(data, messageSize) {
    if (this.#context === 0 || !isAuthenticated(this.#mode)) return false;
    const add = (bytes, size) => scoped(() => c.EVP_CipherUpdate(this.#context, null, new Int32Array(1), bytes, size) === 1);
    if (this.#mode === 'ccm') {
      if (messageSize < 0) throw coded('ERR_MISSING_ARGS', 'options.plaintextLength required for CCM mode with AAD', TypeError);
      this.#checkLength(messageSize);
      if (!add(null, messageSize)) return false;
    }
    return add(data, data.byteLength);
  }

  setAuthTag(tag) {
    if (this.#context === 0 || !isAuthenticated(this.#mode) || this.#encrypts || this.#tag) return false;
    const size = tag.byteLength;
    if (this.#tagSize === undefined ? !GCM_TAG_SIZES.includes(size) : size !== this.#tagSize) throw badTag(size);
    this.#tag = bytesOf(tag).slice();
    return this.#control(SET_TAG, size, this.#tag);
  }

  getAuthTag() {
    return this.#encrypts && this.#tag ? toBuffer(this.#tag.slice()) : undefined;
  }

  setAutoPadding(isPadded) {
    return this.#context !== 0 && c.EVP_CIPHER_CTX_set_padding(this.#context, isPadded) === 1;
  }

  update(data, encoding) {
    const REFUSAL = 'Trying to add data in unsupported state';
    if (this.#context === 0) throw new Error(REFUSAL);
    const input = encode(data, encoding);
    this.#checkLength(input.length);
    const out = new Uint8Array(input.length + 2 * BLOCK);
    const size = new Int32Array(1);
    const status = c.EVP_CipherUpdate(this.#context, out, size, input, input.length);
    if (this.#mode === 'ccm' && !this.#encrypts) {
      this.#isAuthentic = status === 1;
      c.ERR_clear_error();
    } else {
      succeed(status, REFUSAL);
    }
    return toBuffer(new Uint8Array(out.buffer.transferToFixedLength(status === 1 ? size[0] : 0)));
  }

  #finish() {
    const out = new Uint8Array(2 * BLOCK);
    const size = new Int32Array(1);
    const end = () => c.EVP_CipherFinal_ex(this.#context, out, size) === 1;
    if (isAuthenticated(this.#mode) && !this.#encrypts) {
      const isAuthentic = this.#tag !== undefined && (this.#mode === 'ccm' ? this.#isAuthentic : scoped(end));
      if (!isAuthentic) throw new Error('Unsupported state or unable to authenticate data');
    } else if (!end()) {
      throw takeError('Unsupported state');
    } else if (isAuthenticated(this.#mode)) {
      const tag = new Uint8Array(this.#tagSize ?? BLOCK);
      succeed(c.EVP_CIPHER_CTX_ctrl(this.#context, GET_TAG, tag.length, tag));
      this.#tag = tag;
    }
    return toBuffer(out.slice(0, size[0]));
  }

  final() {
    if (this.#context === 0) throw coded('ERR_CRYPTO_INVALID_STATE', 'Invalid state');
    try {
      return this.#finish();
    } finally {
      disown(this);
      c.EVP_CIPHER_CTX_free(this.#context);
      this.#context = 0;
    }
  }
}

function fitsIv(mode, size, usualSize) {
  if (mode === 'ccm') return size >= 7 && size <= 13;
  return mode === 'gcm' ? size > 0 : size === usualSize;
}

function getCipherInfo(info, nameOrNid, keyLength, ivLength) {
  const cipher = findCipher(typeof nameOrNid === 'string' ? nameOrNid : scoped(() => stringAt(c.OBJ_nid2sn(nameOrNid)) ?? ''));
  if (cipher === 0) return undefined;
  const mode = MODES[c.EVP_CIPHER_get_mode(cipher)];
  const nid = c.EVP_CIPHER_get_nid(cipher);
  const usualIvLength = c.EVP_CIPHER_get_iv_length(cipher);
  if (keyLength !== undefined && keyLength !== c.EVP_CIPHER_get_key_length(cipher)) return undefined;
  if (ivLength !== undefined && !fitsIv(mode, ivLength, usualIvLength)) return undefined;
  Object.assign(info, { mode, name: stringAt(c.OBJ_nid2sn(nid)), nid });
  if (mode !== 'stream') info.blockSize = c.EVP_CIPHER_get_block_size(cipher);
  if (usualIvLength > 0) info.ivLength = ivLength ?? usualIvLength;
  return Object.assign(info, { keyLength: c.EVP_CIPHER_get_key_length(cipher) });
}

const getCiphers = () => printed(c.list_ciphers).trim().split(' ').filter(findCipher);

module.exports = { CipherBase, cipherNamed, getCipherInfo, getCiphers };
