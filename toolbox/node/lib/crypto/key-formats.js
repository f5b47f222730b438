// Asymmetric keys as PEM and DER.
'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { decode, encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { bytesOf, concatenate, toBuffer } = require('../internal/memory');
const { AsymmetricKey } = require('./asymmetric-key');
const { jobClass } = require('./jobs');
const { KeyObjectHandle } = require('./key-handle');
const { cursorAt, made, reading, scoped, succeed, toDer, written } = require('./openssl');

const { c } = native;
const { kKeyEncodingPKCS1, kKeyEncodingPKCS8, kKeyEncodingSPKI, kKeyFormatDER, kKeyFormatPEM } = binding('crypto');
const { kWebCryptoKeyFormatPKCS8, kWebCryptoKeyFormatRaw } = binding('crypto');
const EVP_PKEY_RSA = 6;
const SEQUENCE = 0x30;
const UNCOMPRESSED = 4;

// Returns openssl.h's struct password, which holds its bytes.
function passwordOf(passphrase) {
  if (passphrase === undefined || passphrase === null) return null;
  const bytes = encode(passphrase);
  return Object.assign(Uint32Array.of(native.addressOf(bytes), bytes.length), { bytes });
}

function readPrivatePem(bytes, passphrase) {
  const password = passwordOf(passphrase);
  return reading(bytes, (input) => c.PEM_read_bio_PrivateKey(input, null, c.password_callback(), password));
}

// A plain key's first member is its version, and an encrypted one's is the algorithm.
const isEncrypted = (der) => der[0] === SEQUENCE && der[2 + (der[1] & 0x80 ? der[1] & 0x7f : 0)] === SEQUENCE;

function readPrivateDer(der, type, passphrase) {
  if (type !== kKeyEncodingPKCS8 || !isEncrypted(der)) return c.d2i_AutoPrivateKey(null, cursorAt(der), der.length);
  if (passphrase === undefined) throw coded('ERR_MISSING_PASSPHRASE', 'Passphrase required for encrypted key', TypeError);
  const password = passwordOf(passphrase);
  return reading(der, (input) => c.d2i_PKCS8PrivateKey_bio(input, null, c.password_callback(), password));
}

function privateKeyFrom(data, format, type, passphrase) {
  if (data instanceof KeyObjectHandle) return data.key;
  const bytes = bytesOf(data);
  return scoped(() => {
    const address = format === kKeyFormatPEM ? readPrivatePem(bytes, passphrase) : readPrivateDer(bytes, type, passphrase);
    return new AsymmetricKey(address, 'Failed to read private key');
  });
}

// By their labels in PEM, in the order in which Node looks for them.
const PUBLIC_READERS = {
  'PUBLIC KEY': (der) => reading(der, (input) => c.d2i_PUBKEY_bio(input, null)),
  'RSA PUBLIC KEY': (der) => c.d2i_PublicKey(EVP_PKEY_RSA, null, cursorAt(der), der.length),
  'CERTIFICATE': (der) => scoped((keep) => {
    const certificate = made(reading(der, (input) => c.d2i_X509_bio(input, null)));
    return c.X509_get_pubkey(keep(certificate, c.X509_free));
  }),
};

const readPublic = (label, der) => scoped(() => new AsymmetricKey(PUBLIC_READERS[label](der), 'Failed to read asymmetric key'));

// A private key in PKCS #1 starts with a version, a number of one byte, where a public one has its modulus.
const startsWithVersion = (der) => der[3 + (der[1] & 0x80 ? der[1] & 0x7f : 0)] === 1;

// Takes a public key, a certificate or a private key.
function anyKeyFrom(data, format, type, passphrase) {
  if (data instanceof KeyObjectHandle) return data.key;
  const bytes = bytesOf(data);
  if (format === kKeyFormatPEM) {
    const text = decode(bytes, 'latin1');
    for (const label of Object.keys(PUBLIC_READERS)) {
      const block = text.match(`-----BEGIN ${label}-----([^-]*)-----END ${label}-----`);
      if (block) return readPublic(label, encode(block[1], 'base64'));
    }
  } else if (type === kKeyEncodingSPKI) {
    return readPublic('PUBLIC KEY', bytes);
  } else if (type === kKeyEncodingPKCS1 && !startsWithVersion(bytes)) {
    return readPublic('RSA PUBLIC KEY', bytes);
  }
  return privateKeyFrom(data, format, type, passphrase);
}

function output(format, write) {
  const bytes = written((out) => succeed(write(out), 'Failed to encode the key'));
  return format === kKeyFormatPEM ? decode(bytes, 'latin1') : toBuffer(bytes);
}

function writePublicKey({ address }, format, type) {
  const isPem = format === kKeyFormatPEM;
  if (type === kKeyEncodingSPKI) return output(format, (out) => (isPem ? c.PEM_write_bio_PUBKEY : c.i2d_PUBKEY_bio)(out, address));
  const der = toDer(c.i2d_PublicKey, address);
  return isPem ? output(format, (out) => c.PEM_write_bio(out, 'RSA PUBLIC KEY', '', der, der.length)) : toBuffer(der);
}

function writePrivateKey({ address }, format, type, cipherName, passphrase) {
  const cipher = cipherName ? require('./ciphers').cipherNamed(cipherName) : 0;
  const password = cipher ? bytesOf(passphrase) : null;
  const isPem = format === kKeyFormatPEM;
  if (type !== kKeyEncodingPKCS8 && !isPem) return output(format, (out) => c.i2d_PrivateKey_bio(out, address));
  const writePkcs8 = isPem ? c.PEM_write_bio_PKCS8PrivateKey : c.i2d_PKCS8PrivateKey_bio;
  const write = type === kKeyEncodingPKCS8 ? writePkcs8 : c.PEM_write_bio_PrivateKey_traditional;
  return output(format, (out) => write(out, address, cipher, password, password?.length, null, null));
}

// Returns the public part of a key on a curve, uncompressed.
function publicPoint(key) {
  if (key.type !== 'ec') return key.octets('pub');
  const size = Math.ceil(key.bits / 8);
  return concatenate([[UNCOMPRESSED], key.number('qx', size), key.number('qy', size)]);
}

function withUncompressedPoint(key) {
  if (key.type !== 'ec') return key;
  const copy = new AsymmetricKey(c.EVP_PKEY_dup(key.address));
  succeed(c.EVP_PKEY_set_utf8_string_param(copy.address, 'point-format', 'uncompressed'));
  return copy;
}

const KeyExportJob = jobClass('KEYEXPORTREQUEST', (format, { key }) => () => {
  if (format === kWebCryptoKeyFormatRaw) return publicPoint(key).buffer;
  if (format === kWebCryptoKeyFormatPKCS8) return writePrivateKey(key, kKeyFormatDER, kKeyEncodingPKCS8).buffer;
  return writePublicKey(withUncompressedPoint(key), kKeyFormatDER, kKeyEncodingSPKI).buffer;
});

module.exports = {
  ECKeyExportJob: KeyExportJob, RSAKeyExportJob: KeyExportJob, anyKeyFrom, privateKeyFrom, publicPoint, writePrivateKey, writePublicKey,
};
