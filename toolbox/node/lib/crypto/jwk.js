// Asymmetric keys as their bare numbers: JSON Web Keys, and raw points.
'use strict';
const { c, stringAt } = require('native');
const { decode, encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { concatenate } = require('../internal/memory');
const { AsymmetricKey, curveNumber } = require('./asymmetric-key');
const { made, newNumber, scoped, succeed } = require('./openssl');

const RSA_PUBLIC = { n: 'n', e: 'e' };
const RSA_PRIVATE = {
  ...RSA_PUBLIC, d: 'd', p: 'rsa-factor1', q: 'rsa-factor2', dp: 'rsa-exponent1', dq: 'rsa-exponent2', qi: 'rsa-coefficient1',
};
const CURVES = { prime256v1: 'P-256', secp256k1: 'secp256k1', secp384r1: 'P-384', secp521r1: 'P-521' };
const COORDINATE_SIZES = { prime256v1: 32, secp256k1: 32, secp384r1: 48, secp521r1: 66 };
const OCTET_CURVES = { ed25519: 'Ed25519', ed448: 'Ed448', x25519: 'X25519', x448: 'X448' };
const EVP_PKEY_KEYPAIR = 0x87;
const UNCOMPRESSED = 4;

const invalid = (what) => coded('ERR_CRYPTO_INVALID_JWK', `Invalid JWK ${what}`, TypeError);
const keyIfAny = (address) => (address ? new AsymmetricKey(address) : undefined);

// Returns the key that has these numbers and octets, by OpenSSL's names, or undefined if there is none.
function assemble(algorithm, numbers, octets = {}, curve = undefined) {
  return scoped((keep) => {
    // The builder keeps the addresses of names and values until the end.
    const held = [];
    const lasting = (text) => held[held.push(encode(`${text}\0`)) - 1];
    const builder = keep(made(c.OSSL_PARAM_BLD_new()), c.OSSL_PARAM_BLD_free);
    if (curve) succeed(c.OSSL_PARAM_BLD_push_utf8_string(builder, lasting('group'), lasting(curve), 0));
    for (const [name, bytes] of Object.entries(numbers)) {
      succeed(c.OSSL_PARAM_BLD_push_BN(builder, lasting(name), keep(newNumber(bytes), c.BN_clear_free)));
    }
    for (const [name, bytes] of Object.entries(octets)) {
      succeed(c.OSSL_PARAM_BLD_push_octet_string(builder, lasting(name), bytes, bytes.length));
    }
    const parameters = keep(made(c.OSSL_PARAM_BLD_to_param(builder)), c.OSSL_PARAM_free);
    const context = keep(made(c.EVP_PKEY_CTX_new_from_name(null, algorithm, null)), c.EVP_PKEY_CTX_free);
    const out = new Int32Array(1);
    succeed(c.EVP_PKEY_fromdata_init(context));
    return c.EVP_PKEY_fromdata(context, out, EVP_PKEY_KEYPAIR, parameters) === 1 ? keyIfAny(out[0]) : undefined;
  });
}

function member(fields, name) {
  if (typeof fields[name] !== 'string') throw invalid(`${fields.kty} key`);
  return encode(fields[name], 'base64url');
}

function importRsa(fields) {
  const members = Object.entries(fields.d === undefined ? RSA_PUBLIC : RSA_PRIVATE);
  return assemble('RSA', Object.fromEntries(members.map(([name, parameter]) => [parameter, member(fields, name)])));
}

// Gives a number that many bytes, if it fits in them.
function resize(bytes, size) {
  const digits = bytes.subarray(Math.max(bytes.findIndex(Boolean), 0));
  return concatenate([new Uint8Array(Math.max(size - digits.length, 0)), digits]);
}

function importEc(fields, curveName) {
  const curve = stringAt(c.OBJ_nid2sn(curveNumber(curveName)));
  if (!CURVES[curve]) throw coded('ERR_CRYPTO_INVALID_CURVE', 'Invalid EC curve name', TypeError);
  const coordinates = ['x', 'y'].map((name) => resize(member(fields, name), COORDINATE_SIZES[curve]));
  const numbers = fields.d === undefined ? {} : { priv: member(fields, 'd') };
  return assemble('EC', numbers, { pub: concatenate([[UNCOMPRESSED], ...coordinates]) }, curve);
}

function importJwk(fields, curve) {
  if (fields.kty !== 'RSA' && fields.kty !== 'EC') throw invalid(`key type: ${fields.kty}`);
  const key = fields.kty === 'RSA' ? importRsa(fields) : importEc(fields, curve);
  if (key === undefined) throw invalid(`${fields.kty} key`);
  return key;
}

const importPoint = (curve, point) => assemble('EC', {}, { pub: point }, curve);

function importRaw(name, bytes, isPrivate) {
  const make = isPrivate ? c.EVP_PKEY_new_raw_private_key_ex : c.EVP_PKEY_new_raw_public_key_ex;
  return scoped(() => keyIfAny(make(null, name, null, bytes, bytes.length)));
}

function exportJwk(key, isPrivate, allowsPss) {
  const text = (bytes) => decode(bytes, 'base64url');
  if (key.type === 'rsa' || (key.isRsa && allowsPss)) {
    const members = Object.entries(isPrivate ? RSA_PRIVATE : RSA_PUBLIC);
    return { kty: 'RSA', ...Object.fromEntries(members.map(([name, parameter]) => [name, text(key.number(parameter))])) };
  }
  if (key.type === 'ec') {
    const { curve } = key;
    if (!CURVES[curve]) throw coded('ERR_CRYPTO_JWK_UNSUPPORTED_CURVE', `Unsupported JWK EC curve: ${curve}.`);
    const number = (name) => text(key.number(name, COORDINATE_SIZES[curve]));
    return { kty: 'EC', x: number('qx'), y: number('qy'), crv: CURVES[curve], ...(isPrivate && { d: number('priv') }) };
  }
  if (!OCTET_CURVES[key.type]) throw coded('ERR_CRYPTO_JWK_UNSUPPORTED_KEY_TYPE', 'Unsupported JWK Key Type.');
  return { crv: OCTET_CURVES[key.type], ...(isPrivate && { d: text(key.octets('priv')) }), x: text(key.octets('pub')), kty: 'OKP' };
}

module.exports = { exportJwk, importJwk, importPoint, importRaw };
