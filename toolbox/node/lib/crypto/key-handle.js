// What a KeyObject holds: the bytes of a secret, or an AsymmetricKey.
'use strict';
const { binding } = require('../bindings');
const { decode, encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { bytesOf, toBuffer } = require('../internal/memory');
const { areEqual } = require('./hashes');

const { kKeyTypePrivate, kKeyTypePublic, kKeyTypeSecret } = binding('crypto');

// These load only for asymmetric keys.
const formats = () => require('./key-formats');
const jwk = () => require('./jwk');

class KeyObjectHandle {
  secret;
  key;
  isPrivate = false;

  static of(key, isPrivate) {
    return Object.assign(new KeyObjectHandle(), { key, isPrivate });
  }

  init(type, ...source) {
    this.isPrivate = type === kKeyTypePrivate;
    if (type === kKeyTypeSecret) this.secret = bytesOf(source[0]).slice();
    else this.key = this.isPrivate ? formats().privateKeyFrom(...source) : formats().anyKeyFrom(...source);
  }

  initJwk(fields, curve) {
    if (fields.kty === 'oct') {
      if (typeof fields.k !== 'string') throw coded('ERR_CRYPTO_INVALID_JWK', 'Invalid JWK secret key format', TypeError);
      this.secret = encode(fields.k, 'base64url');
      return kKeyTypeSecret;
    }
    this.key = jwk().importJwk(fields, curve);
    this.isPrivate = fields.d !== undefined;
    return this.isPrivate ? kKeyTypePrivate : kKeyTypePublic;
  }

  initEDRaw(name, data, type) {
    this.isPrivate = type === kKeyTypePrivate;
    this.key = jwk().importRaw(name, bytesOf(data), this.isPrivate);
    return this.key !== undefined;
  }

  initECRaw(curve, point) {
    this.key = jwk().importPoint(curve, bytesOf(point));
    return this.key !== undefined;
  }

  export(...encoding) {
    if (this.secret) return toBuffer(this.secret.slice());
    return this.isPrivate ? formats().writePrivateKey(this.key, ...encoding) : formats().writePublicKey(this.key, ...encoding);
  }

  exportJwk(target, allowsPss) {
    if (this.secret) return Object.assign(target, { kty: 'oct', k: decode(this.secret, 'base64url') });
    return Object.assign(target, jwk().exportJwk(this.key, this.isPrivate, allowsPss));
  }

  keyDetail(target) { return Object.assign(target, this.secret ? { length: 8 * this.secret.length } : this.key.details()); }
  equals(other) { return this.secret ? areEqual(this.secret, other.secret) : this.key.equals(other.key); }
  getSymmetricKeySize() { return this.secret.length; }
  getAsymmetricKeyType() { return this.key.type; }
  checkEcKeyData() { return this.key.isValid(this.isPrivate); }

  // A handle never changes, so its copies may share it.
  [binding('symbols').messaging_clone_symbol]() { return this; }
}

module.exports = { KeyObjectHandle };
