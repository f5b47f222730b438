// New keys.
'use strict';
const { c, stringAt } = require('native');
const { binding } = require('../bindings');
const { coded } = require('../internal/errors');
const { AsymmetricKey, curveNumber } = require('./asymmetric-key');
const { digestNamed } = require('./hashes');
const { jobClass } = require('./jobs');
const { KeyObjectHandle } = require('./key-handle');
const { made, scoped, succeed } = require('./openssl');
const { fillRandomly } = require('./random');

const { OPENSSL_EC_NAMED_CURVE, kKeyFormatJWK, kKeyTypeSecret, kKeyVariantRSA_PSS } = binding('crypto');

function generate(algorithm, settings) {
  return scoped((keep) => {
    const context = keep(made(c.EVP_PKEY_CTX_new_from_name(null, algorithm, null)), c.EVP_PKEY_CTX_free);
    succeed(c.EVP_PKEY_keygen_init(context));
    for (const [name, value] of Object.entries(settings)) {
      if (value !== undefined) succeed(c.EVP_PKEY_CTX_ctrl_str(context, name, `${value}`));
    }
    const out = new Int32Array(1);
    succeed(c.EVP_PKEY_keygen(context, out));
    return new AsymmetricKey(out[0]);
  });
}

function present(handle, format, ...encoding) {
  if (format === undefined) return handle;
  return format === kKeyFormatJWK ? handle.exportJwk({}, false) : handle.export(format, ...encoding);
}

const pairMaker = (algorithm, settings, [publicFormat, publicType, ...privateEncoding]) => () => {
  const key = generate(algorithm, settings);
  return [present(KeyObjectHandle.of(key, false), publicFormat, publicType), present(KeyObjectHandle.of(key, true), ...privateEncoding)];
};

const RsaKeyPairGenJob = jobClass('KEYPAIRGENREQUEST', (variant, bits, exponent, ...rest) => {
  const settings = { rsa_keygen_bits: bits, rsa_keygen_pubexp: exponent };
  if (variant !== kKeyVariantRSA_PSS) return pairMaker('RSA', settings, rest);
  const [digest, maskDigest = digest, saltLength, ...encoding] = rest;
  const digestSize = digest && c.EVP_MD_get_size(digestNamed(digest));
  if (maskDigest) digestNamed(maskDigest, `Invalid MGF1 digest: ${maskDigest}`);
  const restrictions = { rsa_pss_keygen_md: digest, rsa_pss_keygen_mgf1_md: maskDigest, rsa_pss_keygen_saltlen: saltLength ?? digestSize };
  return pairMaker('RSA-PSS', { ...settings, ...restrictions }, encoding);
});

const EcKeyPairGenJob = jobClass('KEYPAIRGENREQUEST', (name, form, ...encoding) => {
  if (curveNumber(name) === 0) throw coded('ERR_CRYPTO_INVALID_CURVE', 'Invalid EC curve name', TypeError);
  const curve = stringAt(c.OBJ_nid2sn(curveNumber(name)));
  return pairMaker('EC', { group: curve, encoding: form === OPENSSL_EC_NAMED_CURVE ? 'named_curve' : 'explicit' }, encoding);
});

const NidKeyPairGenJob = jobClass('KEYPAIRGENREQUEST', (id, ...encoding) => pairMaker(stringAt(c.OBJ_nid2sn(id)), {}, encoding));

const SecretKeyGenJob = jobClass('KEYGENREQUEST', (bits) => () => {
  const handle = new KeyObjectHandle();
  handle.init(kKeyTypeSecret, fillRandomly(new Uint8Array(bits >>> 3)));
  return handle;
});

module.exports = { EcKeyPairGenJob, NidKeyPairGenJob, RsaKeyPairGenJob, SecretKeyGenJob };
