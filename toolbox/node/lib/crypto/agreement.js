// Agreement on a secret, with elliptic curves.
'use strict';
const { c, stringAt } = require('native');
const { coded } = require('../internal/errors');
const { own, toBuffer } = require('../internal/memory');
const { jobClass } = require('./jobs');
const { filled, made, newNumber, numberBytes, scoped, succeed } = require('./openssl');

const failure = (message) => coded('ERR_CRYPTO_OPERATION_FAILED', message);

function statelessDH({ key }, { key: peer }) {
  return key.operate(c.EVP_PKEY_derive_init, (context) => {
    succeed(c.EVP_PKEY_derive_set_peer(context, peer.address));
    return toBuffer(filled(key.outputSize, (out, size) => c.EVP_PKEY_derive(context, out, size)));
  });
}

const ECDHBitsJob = jobClass('DERIVEBITSREQUEST', (peer, handle) => () => statelessDH(handle, peer).buffer);

class ECDH {
  #key;
  #group;

  constructor(curve) {
    const key = scoped(() => c.EC_KEY_new_by_curve_name(c.OBJ_sn2nid(curve)));
    if (key === 0) throw coded('ERR_CRYPTO_INVALID_CURVE', 'Invalid EC curve name', TypeError);
    this.#key = own(this, key, c.EC_KEY_free);
    this.#group = c.EC_KEY_get0_group(key);
  }

  #newPoint(keep) {
    return keep(made(c.EC_POINT_new(this.#group)), c.EC_POINT_free);
  }

  // Returns 0 unless the bytes are of a point on the curve.
  #parsePoint(bytes, keep) {
    const point = this.#newPoint(keep);
    return c.EC_POINT_oct2point(this.#group, point, bytes, bytes.byteLength, null) ? point : 0;
  }

  generateKeys() {
    succeed(c.EC_KEY_generate_key(this.#key));
  }

  // The library takes a string as the sign of a bad public key.
  computeSecret(peer) {
    return scoped((keep) => {
      if (!c.EC_KEY_check_key(this.#key)) throw coded('ERR_CRYPTO_INVALID_KEYPAIR', 'Invalid key pair', RangeError);
      const point = this.#parsePoint(peer, keep);
      if (point === 0) return 'ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY';
      const secret = new Uint8Array(Math.ceil(c.EC_GROUP_get_degree(this.#group) / 8));
      if (c.ECDH_compute_key(secret, secret.length, point, this.#key, null) <= 0) throw failure('Failed to compute ECDH key');
      return toBuffer(secret);
    });
  }

  getPublicKey(form) {
    const point = c.EC_KEY_get0_public_key(this.#key);
    if (point === 0) throw failure('Failed to get ECDH public key');
    const bytes = new Uint8Array(c.EC_POINT_point2oct(this.#group, point, form, null, 0, null));
    succeed(c.EC_POINT_point2oct(this.#group, point, form, bytes, bytes.length, null));
    return toBuffer(bytes);
  }

  getPrivateKey() {
    const number = c.EC_KEY_get0_private_key(this.#key);
    if (number === 0) throw failure('Failed to get ECDH private key');
    return toBuffer(numberBytes(number));
  }

  setPublicKey(bytes) {
    scoped((keep) => {
      const point = this.#parsePoint(bytes, keep);
      if (point === 0) throw failure('Failed to convert Buffer to EC_POINT');
      succeed(c.EC_KEY_set_public_key(this.#key, point));
    });
  }

  setPrivateKey(bytes) {
    scoped((keep) => {
      const number = keep(newNumber(bytes), c.BN_clear_free);
      if (c.BN_num_bits(number) === 0 || c.BN_cmp(number, c.EC_GROUP_get0_order(this.#group)) >= 0) {
        throw coded('ERR_CRYPTO_INVALID_KEYTYPE', 'Private key is not valid for specified curve.', RangeError);
      }
      const point = this.#newPoint(keep);
      succeed(c.EC_POINT_mul(this.#group, point, number, null, null, null));
      succeed(c.EC_KEY_set_private_key(this.#key, number));
      succeed(c.EC_KEY_set_public_key(this.#key, point));
    });
  }
}

function ECDHConvertKey(point, curve, form) {
  if (point.byteLength === 0) return '';
  const holder = new ECDH(curve);
  holder.setPublicKey(point);
  return holder.getPublicKey(form);
}

function getCurves() {
  const count = c.EC_get_builtin_curves(null, 0);
  const pairs = new Int32Array(2 * count); // each a number and a comment
  c.EC_get_builtin_curves(pairs, count);
  return Array.from({ length: count }, (_, i) => stringAt(c.OBJ_nid2sn(pairs[2 * i])));
}

module.exports = { ECDH, ECDHBitsJob, ECDHConvertKey, getCurves, statelessDH };
