// Node's encodings, by their names.
'use strict';
const native = require('native');
const { bytesOf, toBuffer } = require('./memory');

// In the order of Node's numbers.
const NAMES = ['ascii', 'utf8', 'base64', 'utf16le', 'latin1', 'hex', 'buffer', 'base64url'];
const ALIASES = { __proto__: null, 'utf-8': 'utf8', 'ucs2': 'utf16le', 'ucs-2': 'utf16le', 'utf-16le': 'utf16le', 'binary': 'latin1' };
const { fromBase64, fromHex } = Uint8Array;
const { toBase64, toHex } = Uint8Array.prototype;

function normalize(encoding, otherwise = 'utf8') {
  if (typeof encoding !== 'string') return otherwise;
  const name = encoding.toLowerCase();
  return ALIASES[name] ?? (NAMES.includes(name) ? name : otherwise);
}

// Node takes both alphabets, skips other characters, and stops at padding.
function parseBase64(text) {
  try {
    return fromBase64(text);
  } catch {
    const clean = text.split('=', 1)[0].replaceAll('-', '+').replaceAll('_', '/').replace(/[^A-Za-z0-9+/]+/g, '');
    return fromBase64(clean.length % 4 === 1 ? clean.slice(0, -1) : clean);
  }
}

// Node stops at the first pair that is not of digits.
function parseHex(text) {
  const end = text.search(/[^0-9a-fA-F]/);
  return fromHex(text.slice(0, (end < 0 ? text.length : end) & ~1));
}

function encodeUnits(text, width, write) {
  const bytes = new Uint8Array(width * text.length);
  write(text, bytes);
  return bytes;
}

const encoders = {
  ascii: (text) => encodeUnits(text, 1, native.writeLatin1),
  latin1: (text) => encodeUnits(text, 1, native.writeLatin1),
  utf16le: (text) => encodeUnits(text, 2, native.writeUtf16),
  utf8: native.encodeUtf8,
  buffer: native.encodeUtf8,
  base64: parseBase64,
  base64url: parseBase64,
  hex: parseHex,
};

const decoders = {
  ascii: (bytes) => native.decodeLatin1(native.isAscii(bytes) ? bytes : bytesOf(bytes).map((byte) => byte & 0x7f)),
  latin1: (bytes) => native.decodeLatin1(bytes),
  utf16le: (bytes) => native.decodeUtf16(bytes),
  utf8: (bytes) => native.decodeUtf8(bytes),
  buffer: toBuffer,
  base64: (bytes) => toBase64.call(bytes),
  base64url: (bytes) => toBase64.call(bytes, { alphabet: 'base64url', omitPadding: true }),
  hex: (bytes) => toHex.call(bytes),
};

// Returns the bytes of a string in an encoding, or those of a buffer or view.
const encode = (data, encoding) => (typeof data === 'string' ? encoders[normalize(encoding)](data) : bytesOf(data));
const decode = (bytes, encoding, otherwise) => decoders[normalize(encoding, otherwise)](bytes);

function utf8Length(lead) {
  if (lead < 0xc0 || lead >= 0xf8) return 1;
  if (lead < 0xe0) return 2;
  return lead < 0xf0 ? 3 : 4;
}

// Returns how many bytes at the end are of an unfinished character, and how many the whole of that takes.
function unfinishedTail(bytes, encoding) {
  const { length } = bytes;
  if (encoding === 'base64' || encoding === 'base64url') return [length % 3, 3];
  if (encoding === 'utf16le') {
    const odd = length % 2;
    const endsInHighSurrogate = length - odd >= 2 && (bytes[length - odd - 1] & 0xfc) === 0xd8;
    return endsInHighSurrogate ? [2 + odd, 4] : [odd, 2];
  }
  for (let count = 1; encoding === 'utf8' && count <= Math.min(3, length); count++) {
    const byte = bytes[length - count];
    if ((byte & 0xc0) !== 0x80) return count < utf8Length(byte) ? [count, utf8Length(byte)] : [0, 0];
  }
  return [0, 0];
}

module.exports = { NAMES, decode, decoders, encode, encoders, unfinishedTail };
