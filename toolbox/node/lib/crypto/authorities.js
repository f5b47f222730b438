// The authorities that TLS trusts unless it is given others, and that of the shell's relay.
'use strict';
const native = require('native');
const { coded } = require('../internal/errors');
const { readCertificates } = require('./certificates');

let extra;
let chosen;
let relay;

function readExtra() {
  const path = globalThis.process.env.NODE_EXTRA_CA_CERTS;
  if (!path) return [];
  try {
    return readCertificates(require('node:fs').readFileSync(path)).certificates;
  } catch (error) {
    require('../internal/files').printError(`Warning: Ignoring extra certs from \`${path}\`, load failed: ${error.message}\n`);
    return [];
  }
}

const extraAuthorities = () => (extra ??= readExtra());
const defaultAuthorities = () => chosen ?? extraAuthorities();

// There is none until the process has looked outward.
function relayAuthority() {
  if (relay) return relay;
  const pem = new Uint8Array(4096);
  const size = native.c.relay_certificate(pem, pem.length);
  if (size > 0) [relay] = readCertificates(pem.subarray(0, size)).certificates;
  return relay;
}

function resetRootCertStore(texts) {
  const certificates = texts.flatMap((pem) => readCertificates(pem).certificates);
  if (texts.length > 0 && certificates.length === 0) {
    throw coded('ERR_CRYPTO_OPERATION_FAILED', 'No valid certificates found in the provided array');
  }
  chosen = certificates;
}

const asPem = (certificates) => [...new Set(certificates.map((certificate) => certificate.pem()))];

module.exports = {
  defaultAuthorities,
  getExtraCACertificates: () => asPem(extraAuthorities()),
  getUserRootCertificates: () => asPem(chosen),
  relayAuthority,
  resetRootCertStore,
};
