// Encryption with RSA.
'use strict';
const { c } = require('native');
const { binding } = require('../bindings');
const { decode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { bytesOf, toBuffer } = require('../internal/memory');
const { findDigest } = require('./hashes');
const { jobClass } = require('./jobs');
const { anyKeyFrom } = require('./key-formats');
const { filled, succeed } = require('./openssl');

const { RSA_PKCS1_OAEP_PADDING } = binding('constants').crypto;

const operation = (start, run) => (keyData, format, type, passphrase, data, padding, digest, label) => {
  const key = anyKeyFrom(keyData, format, type, passphrase);
  if (digest !== undefined && findDigest(digest) === 0) throw coded('ERR_OSSL_EVP_INVALID_DIGEST', 'Invalid digest used');
  return key.operate(start, (context) => {
    succeed(c.EVP_PKEY_CTX_set_rsa_padding(context, padding));
    if (digest !== undefined) succeed(c.EVP_PKEY_CTX_ctrl_str(context, 'rsa_oaep_md', digest));
    if (label?.byteLength > 0) succeed(c.EVP_PKEY_CTX_ctrl_str(context, 'rsa_oaep_label', decode(bytesOf(label), 'hex')));
    return toBuffer(filled(key.outputSize, (out, size) => run(context, out, size, data, data.byteLength)));
  });
};

const publicEncrypt = operation(c.EVP_PKEY_encrypt_init, c.EVP_PKEY_encrypt);
const privateDecrypt = operation(c.EVP_PKEY_decrypt_init, c.EVP_PKEY_decrypt);
const privateEncrypt = operation(c.EVP_PKEY_sign_init, c.EVP_PKEY_sign);
const publicDecrypt = operation(c.EVP_PKEY_verify_recover_init, c.EVP_PKEY_verify_recover);

const RSACipherJob = jobClass('CIPHERREQUEST', (direction, handle, data, variant, digest, label) => () => {
  const run = direction === binding('crypto').kWebCryptoCipherEncrypt ? publicEncrypt : privateDecrypt;
  return run(handle, undefined, undefined, undefined, data, RSA_PKCS1_OAEP_PADDING, digest, label).buffer;
});

module.exports = { RSACipherJob, privateDecrypt, privateEncrypt, publicDecrypt, publicEncrypt };
