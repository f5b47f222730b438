// The settings, keys and authorities that connections of TLS share.
'use strict';
const { c, stringAt } = require('native');
const { binding, unsupported } = require('../bindings');
const { encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { disown, own } = require('../internal/memory');
const { AsymmetricKey } = require('./asymmetric-key');
const { defaultAuthorities, relayAuthority } = require('./authorities');
const { Certificate, readCertificates } = require('./certificates');
const { privateKeyFrom } = require('./key-formats');
const { itemsOf, made, reading, scoped, succeed, takeError } = require('./openssl');

const { TLS1_VERSION, TLS1_1_VERSION, TLS1_2_VERSION, TLS1_3_VERSION } = binding('constants').crypto;
const FIXED_VERSIONS = { TLSv1: TLS1_VERSION, TLSv1_1: TLS1_1_VERSION, TLSv1_2: TLS1_2_VERSION };
const [CHECK_ALL_CRLS, PARTIAL_CHAIN] = [0xc, 0x80000];

// Returns the lowest and highest versions that the option secureProtocol leaves.
function versionsOf(method, lowest, highest) {
  if (!method) return [lowest, highest];
  const family = /^(.*?)(?:_server|_client)?_method$/.exec(method)?.[1];
  if (family === 'TLS') return [0, TLS1_3_VERSION];
  if (family === 'SSLv23') return [lowest, TLS1_2_VERSION];
  if (Object.hasOwn(FIXED_VERSIONS, family)) return [FIXED_VERSIONS[family], FIXED_VERSIONS[family]];
  const message = family === 'SSLv2' || family === 'SSLv3' ? `${family} methods disabled` : `Unknown method: ${method}`;
  throw coded('ERR_TLS_INVALID_PROTOCOL_METHOD', message, TypeError);
}

class SecureContext {
  address = 0;
  #trustsRelay = false;

  init(method, ...usualVersions) {
    const [lowest, highest] = versionsOf(method, ...usualVersions);
    this.address = own(this, made(c.new_tls_context()), c.SSL_CTX_free);
    this.setMinProto(lowest);
    this.setMaxProto(highest);
  }

  // A connection holds the SSL_CTX by a count of its own.
  close() {
    disown(this);
    c.SSL_CTX_free(this.address);
    this.address = 0;
  }

  get #store() {
    return c.SSL_CTX_get_cert_store(this.address);
  }

  #trust(certificate) {
    succeed(c.X509_STORE_add_cert(this.#store, certificate.address));
  }

  #trustAndAskFor(certificate) {
    this.#trust(certificate);
    succeed(c.SSL_CTX_add_client_CA(this.address, certificate.address));
  }

  // Outward, a connection ends at the relay, which checks the real server. No process can get the relay's key.
  trustRelay() {
    const authority = this.#trustsRelay || this.address === 0 ? undefined : relayAuthority();
    if (authority === undefined) return;
    this.#trust(authority);
    this.#trustsRelay = true;
  }

  addRootCerts() {
    for (const certificate of defaultAuthorities()) this.#trust(certificate);
  }

  addCACert(pem) {
    for (const certificate of readCertificates(pem).certificates) this.#trustAndAskFor(certificate);
  }

  addCRL(pem) {
    scoped((keep) => {
      const list = reading(encode(pem), (input) => c.PEM_read_bio_X509_CRL(input, null, c.password_callback(), null));
      if (list === 0) throw coded('ERR_CRYPTO_OPERATION_FAILED', 'Failed to parse CRL');
      succeed(c.X509_STORE_add_crl(this.#store, keep(list, c.X509_CRL_free)));
      c.X509_STORE_set_flags(this.#store, CHECK_ALL_CRLS);
    });
  }

  #useChain([leaf, ...issuers]) {
    succeed(c.SSL_CTX_use_certificate(this.address, leaf.address));
    c.SSL_CTX_clear_chain_certs(this.address);
    for (const issuer of issuers) succeed(c.SSL_CTX_add1_chain_cert(this.address, issuer.address));
  }

  setCert(pem) {
    const { certificates, error } = readCertificates(pem);
    if (error) throw error;
    this.#useChain(certificates);
  }

  setKey(pem, passphrase) {
    const key = privateKeyFrom(encode(pem), binding('crypto').kKeyFormatPEM, undefined, passphrase ?? '');
    succeed(c.SSL_CTX_use_PrivateKey(this.address, key.address));
  }

  loadPKCS12(data, passphrase) {
    scoped((keep) => {
      const bundle = keep(reading(encode(data), (input) => c.d2i_PKCS12_bio(input, null)), c.PKCS12_free);
      const [key, leaf, others] = [new Int32Array(1), new Int32Array(1), new Int32Array(1)];
      if (bundle === 0 || !c.PKCS12_parse(bundle, passphrase?.toString(), key, leaf, others)) throw new Error(takeError().reason);
      const issuers = itemsOf(keep(others[0], c.OPENSSL_sk_free)).map((address) => new Certificate(address));
      const privateKey = key[0] && new AsymmetricKey(key[0]);
      const certificate = leaf[0] && new Certificate(leaf[0]);
      if (!privateKey || !certificate) throw coded('ERR_CRYPTO_OPERATION_FAILED', 'Unable to load PFX certificate');
      this.#useChain([certificate, ...issuers]);
      succeed(c.SSL_CTX_use_PrivateKey(this.address, privateKey.address));
      for (const issuer of issuers) this.#trustAndAskFor(issuer);
    });
  }

  // An empty list, which leaves only the suites of TLS 1.3, is an error to OpenSSL.
  setCiphers(list) {
    scoped(() => succeed(c.SSL_CTX_set_cipher_list(this.address, list) || list === ''));
  }

  setECDHCurve(curves) {
    if (curves === 'auto' || scoped(() => c.SSL_CTX_set1_groups_list(this.address, curves))) return;
    throw coded('ERR_CRYPTO_OPERATION_FAILED', 'Failed to set ECDH curve');
  }

  setDHParam(parameters) {
    if (parameters !== true) throw unsupported("A dhparam other than 'auto'");
    c.SSL_CTX_set_dh_auto(this.address, 1);
  }

  setSessionIdContext(text) {
    succeed(c.SSL_CTX_set_session_id_context(this.address, text, encode(text).length));
  }

  setAllowPartialTrustChain() { c.X509_STORE_set_flags(this.#store, PARTIAL_CHAIN); }
  setCipherSuites(list) { succeed(c.SSL_CTX_set_ciphersuites(this.address, list)); }
  setSigalgs(list) { succeed(c.SSL_CTX_set1_sigalgs_list(this.address, list)); }
  setOptions(options) { c.SSL_CTX_set_options(this.address, options); }
  setSessionTimeout(seconds) { c.SSL_CTX_set_timeout(this.address, seconds); }
  setMinProto(version) { succeed(c.SSL_CTX_set_min_proto_version(this.address, version)); }
  setMaxProto(version) { succeed(c.SSL_CTX_set_max_proto_version(this.address, version)); }
  getMinProto() { return c.SSL_CTX_get_min_proto_version(this.address); }
  getMaxProto() { return c.SSL_CTX_get_max_proto_version(this.address); }
  setTicketKeys() { throw unsupported('Setting the ticket keys of TLS'); }
  getTicketKeys() { throw unsupported('Getting the ticket keys of TLS'); }
}

const askNewContext = (ask) => scoped((keep) => ask(keep(made(c.new_tls_context()), c.SSL_CTX_free)));
const cipherName = (cipher) => stringAt(c.SSL_CIPHER_get_name(cipher));

module.exports = {
  SecureContext,
  getOpenSSLSecLevelCrypto: () => askNewContext(c.SSL_CTX_get_security_level),
  getSSLCiphers: () => askNewContext((context) => itemsOf(c.SSL_CTX_get_ciphers(context)).map(cipherName)),
};
