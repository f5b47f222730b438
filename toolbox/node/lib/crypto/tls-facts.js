// What can be told of a connection of TLS. Each function takes the address of its SSL first.
'use strict';
const { c, stringAt } = require('native');
const { decode, encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { toBuffer } = require('../internal/memory');
const { AsymmetricKey } = require('./asymmetric-key');
const { Certificate } = require('./certificates');
const { copyAt, itemsOf, scoped, succeed, toDer } = require('./openssl');

// By OpenSSL's numbers.
const VERDICTS = {
  2: 'UNABLE_TO_GET_ISSUER_CERT', 3: 'UNABLE_TO_GET_CRL', 4: 'UNABLE_TO_DECRYPT_CERT_SIGNATURE', 5: 'UNABLE_TO_DECRYPT_CRL_SIGNATURE',
  6: 'UNABLE_TO_DECODE_ISSUER_PUBLIC_KEY', 7: 'CERT_SIGNATURE_FAILURE', 8: 'CRL_SIGNATURE_FAILURE', 9: 'CERT_NOT_YET_VALID',
  10: 'CERT_HAS_EXPIRED', 11: 'CRL_NOT_YET_VALID', 12: 'CRL_HAS_EXPIRED', 13: 'ERROR_IN_CERT_NOT_BEFORE_FIELD',
  14: 'ERROR_IN_CERT_NOT_AFTER_FIELD', 15: 'ERROR_IN_CRL_LAST_UPDATE_FIELD', 16: 'ERROR_IN_CRL_NEXT_UPDATE_FIELD', 17: 'OUT_OF_MEM',
  18: 'DEPTH_ZERO_SELF_SIGNED_CERT', 19: 'SELF_SIGNED_CERT_IN_CHAIN', 20: 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
  21: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE', 22: 'CERT_CHAIN_TOO_LONG', 23: 'CERT_REVOKED', 25: 'PATH_LENGTH_EXCEEDED', 26: 'INVALID_PURPOSE',
  27: 'CERT_UNTRUSTED', 28: 'CERT_REJECTED', 62: 'HOSTNAME_MISMATCH', 79: 'INVALID_CA',
};
const NO_CERTIFICATE = 2;

function verifyError(ssl) {
  const verdict = c.SSL_get0_peer_certificate(ssl) ? c.SSL_get_verify_result(ssl) : NO_CERTIFICATE;
  return verdict === 0 ? null : coded(VERDICTS[verdict] ?? 'UNSPECIFIED', stringAt(c.X509_verify_cert_error_string(verdict)));
}

// Returns the peer's certificate, linked to its issuers.
function getPeerX509Certificate(ssl) {
  const leaf = c.SSL_get0_peer_certificate(ssl);
  if (leaf === 0) return undefined;
  const issuers = itemsOf(c.SSL_get0_verified_chain(ssl)).slice(1);
  const chain = [leaf, ...issuers].map(Certificate.sharing);
  chain.forEach((certificate, i) => {
    certificate.issuerCertificate = chain[i + 1];
  });
  return chain[0];
}

function describeChain(certificate) {
  const fields = certificate.toLegacy();
  if (certificate.issuerCertificate) fields.issuerCertificate = describeChain(certificate.issuerCertificate);
  else if (certificate.checkIssued(certificate)) fields.issuerCertificate = fields;
  return fields;
}

function getPeerCertificate(ssl, isDetailed) {
  const certificate = getPeerX509Certificate(ssl);
  return certificate && (isDetailed ? describeChain(certificate) : certificate.toLegacy());
}

function getX509Certificate(ssl) {
  const address = c.SSL_get_certificate(ssl);
  return address ? Certificate.sharing(address) : undefined;
}

function getCipher(ssl) {
  const cipher = c.SSL_get_current_cipher(ssl);
  if (cipher === 0) return undefined;
  const text = (get) => stringAt(get(cipher));
  return { name: text(c.SSL_CIPHER_get_name), standardName: text(c.SSL_CIPHER_standard_name), version: text(c.SSL_CIPHER_get_version) };
}

function getEphemeralKeyInfo(ssl) {
  if (c.SSL_is_server(ssl)) return null;
  const out = new Int32Array(1);
  if (!c.SSL_get_peer_tmp_key(ssl, out)) return {};
  const key = new AsymmetricKey(out[0]);
  if (key.type === undefined) return {};
  if (key.type === 'dh') return { type: 'DH', size: key.bits };
  return { type: 'ECDH', name: key.type === 'ec' ? key.curve : key.type.toUpperCase(), size: key.bits };
}

function getALPNNegotiatedProtocol(ssl) {
  const [address, size] = [new Uint32Array(1), new Uint32Array(1)];
  c.SSL_get0_alpn_selected(ssl, address, size);
  return size[0] > 0 && decode(copyAt(address[0], size[0]), 'latin1');
}

const finishedMessage = (get) => (ssl) => {
  const bytes = new Uint8Array(64);
  const size = get(ssl, bytes, bytes.length);
  return size > 0 ? toBuffer(bytes.slice(0, size)) : undefined;
};

function exportKeyingMaterial(ssl, size, label, context) {
  const bytes = new Uint8Array(size);
  succeed(c.SSL_export_keying_material(ssl, bytes, size, label, encode(label).length, context, context?.byteLength, Boolean(context)));
  return toBuffer(bytes);
}

function getSession(ssl) {
  const session = c.SSL_get_session(ssl);
  return session ? scoped(() => toBuffer(toDer(c.i2d_SSL_SESSION, session))) : undefined;
}

module.exports = {
  exportKeyingMaterial,
  getALPNNegotiatedProtocol,
  getCertificate: (ssl) => getX509Certificate(ssl)?.toLegacy(),
  getCipher,
  getEphemeralKeyInfo,
  getFinished: finishedMessage(c.SSL_get_finished),
  getPeerCertificate,
  getPeerFinished: finishedMessage(c.SSL_get_peer_finished),
  getPeerX509Certificate,
  getProtocol: (ssl) => stringAt(c.SSL_get_version(ssl)),
  getSession,
  getX509Certificate,
  isSessionReused: (ssl) => c.SSL_session_reused(ssl) === 1,
  verifyError,
};
