// The parts are in the folder crypto. Node's library takes every name as it loads, so each loads its file only when it is used.
'use strict';
const { binding } = require('../bindings');

const PARTS = {
  'agreement': 'ECDH ECDHBitsJob ECDHConvertKey getCurves statelessDH',
  'authorities': 'getExtraCACertificates getUserRootCertificates resetRootCertStore',
  'certificates': 'parseX509',
  'ciphers': 'CipherBase getCipherInfo getCiphers',
  'derivation': 'HKDFJob PBKDF2Job ScryptJob',
  'hashes': 'Hash HashJob Hmac HmacJob getHashes oneShotDigest timingSafeEqual',
  'key-formats': 'ECKeyExportJob RSAKeyExportJob',
  'key-generation': 'EcKeyPairGenJob NidKeyPairGenJob RsaKeyPairGenJob SecretKeyGenJob',
  'key-handle': 'KeyObjectHandle',
  'random': 'CheckPrimeJob RandomBytesJob RandomPrimeJob',
  'rsa': 'RSACipherJob privateDecrypt privateEncrypt publicDecrypt publicEncrypt',
  'secure-context': 'SecureContext getOpenSSLSecLevelCrypto getSSLCiphers',
  'signatures': 'Sign SignJob Verify',
  'subtle-aes': 'AESCipherJob',
};

function standIn(file, name) {
  let real;
  const load = () => (real ??= require(`../crypto/${file}`)[name]);
  function part(...args) {
    return new.target ? Reflect.construct(load(), args) : load()(...args);
  }
  return Object.defineProperties(part, {
    name: { value: name },
    [Symbol.hasInstance]: { value: (value) => value instanceof load() },
  });
}

function createNativeKeyObjectClass(extend) {
  class NativeKeyObject {
    #handle;

    constructor(handle) {
      this.#handle = handle;
    }

    [binding('symbols').messaging_clone_symbol]() {
      return new this.constructor(this.#handle);
    }
  }
  return extend(NativeKeyObject);
}

module.exports = {
  createNativeKeyObjectClass,
  getCachedAliases: () => ({ __proto__: null }),
  getFipsCrypto: () => 0,
  secureBuffer: (size) => new Uint8Array(size),
  secureHeapUsed: () => undefined,
  setEngine: undefined, // the library then says that there are no engines

  // The relay checks servers outside the shell, so no authorities are installed.
  getBundledRootCertificates: () => [],
  getSystemCACertificates: () => [],
  startLoadingCertificatesOffThread() {},
};

for (const [file, names] of Object.entries(PARTS)) {
  for (const name of names.split(' ')) module.exports[name] = standIn(file, name);
}
