// An EVP_PKEY, and the facts about it.
'use strict';
const { c, stringAt } = require('native');
const { own, textIn } = require('../internal/memory');
const { findDigest } = require('./hashes');
const { filled, made, numberBytes, scoped, succeed } = require('./openssl');

// By OpenSSL's numbers.
const TYPES = { 6: 'rsa', 28: 'dh', 408: 'ec', 912: 'rsa-pss', 1034: 'x25519', 1035: 'x448', 1087: 'ed25519', 1088: 'ed448' };
const USUAL_SALT_LENGTH = 20;

const longDigestName = (name) => stringAt(c.OBJ_nid2ln(c.EVP_MD_get_type(findDigest(name))));

// Returns OpenSSL's number for a curve, by its short name or by NIST's, or 0.
const curveNumber = (name) => c.EC_curve_nist2nid(name) || c.OBJ_sn2nid(name);

class AsymmetricKey {
  // It takes the key over, or throws OpenSSL's error if that is null.
  constructor(address, message) {
    this.address = own(this, made(address, message), c.EVP_PKEY_free);
    this.type = TYPES[c.EVP_PKEY_get_base_id(address)];
    this.bits = c.EVP_PKEY_get_bits(address);
    this.outputSize = c.EVP_PKEY_get_size(address);
  }

  get isRsa() {
    return this.type === 'rsa' || this.type === 'rsa-pss';
  }

  get curve() {
    return this.#text('group');
  }

  #text(name) {
    const text = new Uint8Array(80);
    return c.EVP_PKEY_get_utf8_string_param(this.address, name, text, text.length, null) ? textIn(text) || undefined : undefined;
  }

  number(name, size) {
    return scoped((keep) => {
      const out = new Int32Array(1);
      succeed(c.EVP_PKEY_get_bn_param(this.address, name, out));
      return numberBytes(keep(out[0], c.BN_clear_free), size);
    });
  }

  octets(name) {
    return filled(256, (bytes, size) => c.EVP_PKEY_get_octet_string_param(this.address, name, bytes, bytes.length, size));
  }

  // Returns what use(context) returns, where start has readied the context for an operation with this key.
  operate(start, use) {
    return scoped((keep) => {
      const context = keep(made(c.EVP_PKEY_CTX_new(this.address, null)), c.EVP_PKEY_CTX_free);
      if (start) succeed(start(context));
      return use(context);
    });
  }

  #pssRestrictions() {
    const saltLength = Int32Array.of(-1);
    c.EVP_PKEY_get_int_param(this.address, 'saltlen', saltLength);
    const digest = this.#text('digest');
    if (saltLength[0] < 0 && digest === undefined) return {};
    return {
      hashAlgorithm: longDigestName(digest ?? 'sha1'),
      mgf1HashAlgorithm: longDigestName(this.#text('mgf1-digest') ?? 'sha1'),
      saltLength: saltLength[0] < 0 ? USUAL_SALT_LENGTH : saltLength[0],
    };
  }

  details() {
    if (!this.isRsa) return this.curve ? { namedCurve: this.curve } : {};
    return { modulusLength: this.bits, publicExponent: this.number('e').buffer, ...(this.type === 'rsa-pss' && this.#pssRestrictions()) };
  }

  equals(other) {
    return scoped(() => c.EVP_PKEY_eq(this.address, other.address) === 1);
  }

  isValid(isPrivate) {
    return this.operate(undefined, isPrivate ? c.EVP_PKEY_check : c.EVP_PKEY_public_check_quick) === 1;
  }
}

module.exports = { AsymmetricKey, curveNumber };
