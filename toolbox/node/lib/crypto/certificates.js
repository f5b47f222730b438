// What an X509Certificate holds, and what TLS tells of a peer.
'use strict';
const { c, stringAt } = require('native');
const { binding } = require('../bindings');
const { decode, encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { own, toBuffer } = require('../internal/memory');
const { AsymmetricKey, curveNumber } = require('./asymmetric-key');
const { accessLines, alternativeNames, keyUsages, nameFields, nameLines, stringBytes } = require('./certificate-names');
const { hashOf } = require('./hashes');
const { publicPoint, writePublicKey } = require('./key-formats');
const { KeyObjectHandle } = require('./key-handle');
const { printed, reading, scoped, takeError, written } = require('./openssl');

const { kKeyEncodingSPKI, kKeyFormatDER } = binding('crypto');
const BAD_INPUT = -2;
const NO_START_LINE = 0x0480006c; // PEM's error at the end of its input

const upperHex = (bytes) => decode(bytes, 'hex').toUpperCase();
const timeText = (time) => printed((out) => c.ASN1_TIME_print(out, time));

// Whether a name matches, by the outcome of one of OpenSSL's checks.
function matches(check) {
  const outcome = scoped(check);
  if (outcome === BAD_INPUT) throw coded('ERR_INVALID_ARG_VALUE', 'Invalid name', TypeError);
  return outcome === 1;
}

function keyFields(key) {
  if (key.isRsa) {
    const exponent = `0x${upperHex(key.number('e')).replace(/^0/, '')}`;
    return { modulus: upperHex(key.number('n')), bits: key.bits, exponent, pubkey: writePublicKey(key, kKeyFormatDER, kKeyEncodingSPKI) };
  }
  if (key.type !== 'ec') return {};
  const { bits, curve } = key;
  const nistCurve = curve && stringAt(c.EC_curve_nid2nist(curveNumber(curve)));
  return { bits, pubkey: toBuffer(publicPoint(key)), asn1Curve: curve, nistCurve };
}

class Certificate {
  issuerCertificate;

  // It takes the X509 over.
  constructor(address) {
    this.address = own(this, address, c.X509_free);
  }

  static sharing(address) {
    c.X509_up_ref(address);
    return new Certificate(address);
  }

  #fingerprint(digest) { return upperHex(hashOf(digest, this.raw())).match(/../g).join(':'); }

  subject() { return nameLines(c.X509_get_subject_name(this.address)) || undefined; }
  issuer() { return nameLines(c.X509_get_issuer_name(this.address)) || undefined; }
  subjectAltName() { return alternativeNames(this.address); }
  infoAccess() { return accessLines(this.address); }
  keyUsage() { return keyUsages(this.address); }
  validFrom() { return timeText(c.X509_get0_notBefore(this.address)); }
  validTo() { return timeText(c.X509_get0_notAfter(this.address)); }
  validFromDate() { return new Date(this.validFrom()); }
  validToDate() { return new Date(this.validTo()); }
  fingerprint() { return this.#fingerprint('sha1'); }
  fingerprint256() { return this.#fingerprint('sha256'); }
  fingerprint512() { return this.#fingerprint('sha512'); }
  serialNumber() { return upperHex(stringBytes(c.X509_get0_serialNumber(this.address))).replace(/^00$/, '0'); }
  raw() { return toBuffer(written((out) => c.i2d_X509_bio(out, this.address))); }
  pem() { return printed((out) => c.PEM_write_bio_X509(out, this.address)); }
  publicKey() { return KeyObjectHandle.of(new AsymmetricKey(c.X509_get_pubkey(this.address)), false); }
  getIssuerCert() { return this.issuerCertificate; }
  checkCA() { return scoped(() => c.X509_check_ca(this.address) === 1); }
  checkIssued(issuer) { return scoped(() => c.X509_check_issued(issuer.address, this.address) === 0); }
  checkPrivateKey({ key }) { return scoped(() => c.X509_check_private_key(this.address, key.address) === 1); }
  verify({ key }) { return scoped(() => c.X509_verify(this.address, key.address) > 0); }

  checkHost(name, flags) {
    const bytes = encode(name);
    const found = new Int32Array(1);
    if (!matches(() => c.X509_check_host(this.address, name, bytes.length, flags, found))) return undefined;
    return scoped((keep) => stringAt(keep(found[0], c.free)) ?? name);
  }

  checkEmail(name, flags) {
    return matches(() => c.X509_check_email(this.address, name, encode(name).length, flags)) ? name : undefined;
  }

  checkIP(address, flags) {
    return matches(() => (address.includes('\0') ? BAD_INPUT : c.X509_check_ip_asc(this.address, address, flags))) ? address : undefined;
  }

  toLegacy() {
    const key = scoped(() => c.X509_get_pubkey(this.address));
    const fields = {
      subject: nameFields(c.X509_get_subject_name(this.address)),
      issuer: nameFields(c.X509_get_issuer_name(this.address)),
      subjectaltname: this.subjectAltName(),
      infoAccess: this.infoAccess(),
      ca: this.checkCA(),
      ...(key && keyFields(new AsymmetricKey(key))),
      valid_from: this.validFrom(),
      valid_to: this.validTo(),
      fingerprint: this.fingerprint(),
      fingerprint256: this.fingerprint256(),
      fingerprint512: this.fingerprint512(),
      ext_key_usage: this.keyUsage(),
      serialNumber: this.serialNumber(),
      raw: this.raw(),
    };
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  }

  // It never changes, so the copies of an X509Certificate may share it.
  [binding('symbols').messaging_clone_symbol]() { return this; }
}

const readPem = (input) => c.PEM_read_bio_X509_AUX(input, null, c.password_callback(), null);

// Returns the certificates of a text in PEM, up to any fault, and the error if there is a fault or no certificate.
function readCertificates(pem) {
  return scoped(() => reading(encode(pem), (input) => {
    const certificates = [];
    for (let address; (address = readPem(input)) !== 0;) certificates.push(new Certificate(address));
    const isWhole = certificates.length > 0 && c.ERR_peek_last_error() === NO_START_LINE;
    return { certificates, error: isWhole ? undefined : takeError() };
  }));
}

function parseX509(data) {
  const bytes = encode(data);
  return scoped(() => {
    const address = reading(bytes, readPem) || reading(bytes, (input) => c.d2i_X509_bio(input, null));
    if (address === 0) throw takeError();
    return new Certificate(address);
  });
}

module.exports = { Certificate, parseX509, readCertificates };
