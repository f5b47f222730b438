// Signing and verifying.
'use strict';
const { c } = require('native');
const { binding } = require('../bindings');
const { coded } = require('../internal/errors');
const { bytesOf, concatenate, toBuffer } = require('../internal/memory');
const { Hash, digestNamed, hashOf } = require('./hashes');
const { jobClass } = require('./jobs');
const { anyKeyFrom, privateKeyFrom } = require('./key-formats');
const { cursorAt, filled, made, newNumber, numberBytes, scoped, succeed, toDer } = require('./openssl');

const { kSigEncP1363, kSignJobModeSign } = binding('crypto');
const { RSA_PKCS1_PADDING, RSA_PKCS1_PSS_PADDING } = binding('constants').crypto;

// An Edwards key signs a whole message, and not a digest.
const isEdwards = (key) => key.type === 'ed25519' || key.type === 'ed448';
const usesPairs = (key, form) => key.type === 'ec' && form === kSigEncP1363;
const halfSize = (key) => Math.ceil(key.bits / 8);

const derToPair = (key, der) => scoped((keep) => {
  const signature = keep(made(c.d2i_ECDSA_SIG(null, cursorAt(der), der.length)), c.ECDSA_SIG_free);
  return concatenate([c.ECDSA_SIG_get0_r, c.ECDSA_SIG_get0_s].map((half) => numberBytes(half(signature), halfSize(key))));
});

const pairToDer = (pair) => scoped((keep) => {
  const signature = keep(made(c.ECDSA_SIG_new()), c.ECDSA_SIG_free);
  c.ECDSA_SIG_set0(signature, newNumber(pair.subarray(0, pair.length / 2)), newNumber(pair.subarray(pair.length / 2)));
  return toDer(c.i2d_ECDSA_SIG, signature);
});

function configure(context, key, { name, padding = key.type === 'rsa-pss' ? RSA_PKCS1_PSS_PADDING : RSA_PKCS1_PADDING, saltLength }) {
  if (key.isRsa) succeed(c.EVP_PKEY_CTX_set_rsa_padding(context, padding));
  succeed(c.EVP_PKEY_CTX_set_signature_md(context, digestNamed(name)));
  if (key.isRsa && padding === RSA_PKCS1_PSS_PADDING && saltLength !== undefined) {
    succeed(c.EVP_PKEY_CTX_set_rsa_pss_saltlen(context, saltLength));
  }
}

function signDigest(key, digest, options) {
  const signature = key.operate(c.EVP_PKEY_sign_init, (context) => {
    configure(context, key, options);
    return filled(key.outputSize, (out, size) => c.EVP_PKEY_sign(context, out, size, digest, digest.length));
  });
  return usesPairs(key, options.form) ? derToPair(key, signature) : signature;
}

const isMalformed = (key, signature, form) => usesPairs(key, form) && signature.byteLength !== 2 * halfSize(key);

function verifyDigest(key, digest, given, options) {
  const signature = usesPairs(key, options.form) ? pairToDer(bytesOf(given)) : bytesOf(given);
  return key.operate(c.EVP_PKEY_verify_init, (context) => {
    configure(context, key, options);
    return c.EVP_PKEY_verify(context, signature, signature.length, digest, digest.length) === 1;
  });
}

// Without a signature it makes one.
const runEdwards = (key, name, data, signature) => scoped((keep) => {
  const context = keep(made(c.EVP_MD_CTX_new()), c.EVP_MD_CTX_free);
  const start = signature ? c.EVP_DigestVerifyInit : c.EVP_DigestSignInit;
  succeed(start(context, null, name ? digestNamed(name) : null, null, key.address));
  if (signature) return c.EVP_DigestVerify(context, signature, signature.byteLength, data, data.byteLength) === 1;
  return filled(key.outputSize, (out, size) => c.EVP_DigestSign(context, out, size, data, data.byteLength)).buffer;
});

class Digester {
  name;
  #hash;

  init(name) {
    this.name = /^dss1$/i.test(name) ? 'sha1' : name;
    digestNamed(this.name, 'Invalid digest');
    this.#hash = new Hash(this.name);
  }

  #unfinished() {
    if (!this.#hash) throw coded('ERR_CRYPTO_INVALID_STATE', 'Not initialised');
    return this.#hash;
  }

  update(data, encoding) {
    this.#unfinished().update(data, encoding);
  }

  digestFor(key) {
    if (isEdwards(key)) throw coded('ERR_CRYPTO_UNSUPPORTED_OPERATION', 'Unsupported crypto operation');
    const digest = this.#unfinished().digest();
    this.#hash = undefined;
    return digest;
  }
}

class Sign extends Digester {
  sign(data, format, type, passphrase, padding, saltLength, form) {
    const key = privateKeyFrom(data, format, type, passphrase);
    return toBuffer(signDigest(key, this.digestFor(key), { name: this.name, padding, saltLength, form }));
  }
}

class Verify extends Digester {
  verify(data, format, type, passphrase, signature, padding, saltLength, form) {
    const key = anyKeyFrom(data, format, type, passphrase);
    const digest = this.digestFor(key);
    if (isMalformed(key, signature, form)) throw coded('ERR_CRYPTO_OPERATION_FAILED', 'Malformed signature');
    return verifyDigest(key, digest, signature, { name: this.name, padding, saltLength, form });
  }
}

const SignJob = jobClass('SIGNREQUEST', (mode, keyData, format, type, passphrase, data, chosen, saltLength, padding, form, signature) => {
  const signs = mode === kSignJobModeSign;
  const key = (signs ? privateKeyFrom : anyKeyFrom)(keyData, format, type, passphrase);
  if (chosen) digestNamed(chosen);
  if (isEdwards(key)) return () => runEdwards(key, chosen, data, signature);
  const name = chosen ?? key.details().hashAlgorithm ?? 'sha256';
  const options = { name, padding, saltLength, form };
  if (signs) return () => signDigest(key, hashOf(name, data), options).buffer;
  return () => !isMalformed(key, signature, form) && verifyDigest(key, hashOf(name, data), signature, options);
});

module.exports = { Sign, SignJob, Verify };
