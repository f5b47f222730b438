// What decodes for a TextDecoder. Encodings other than Unicode's go through the C library.
'use strict';
const native = require('native');
const { unfinishedTail } = require('./encodings');
const { coded } = require('./errors');
const { bytesOf, concatenate } = require('./memory');

const { c, addressOf, types } = native;
const [FLUSH, FATAL, KEEP_BOM] = [1, 2, 4];
const EINVAL = -22;
const NOTHING = new Uint8Array(0);
const REPLACEMENT = '\ufffd';

// Each of these returns the text, whether any of it was faulty, and the bytes that await more.
function decodeUtf8(bytes) {
  const end = bytes.length - unfinishedTail(bytes, 'utf8')[0];
  const whole = bytes.subarray(0, end);
  const text = native.decodeUtf8(whole);
  return [text, text.includes(REPLACEMENT) && !native.isUtf8(whole), bytes.subarray(end)];
}

function decodeUtf16(bytes, isBigEndian) {
  const ordered = isBigEndian ? bytes.map((byte, i) => bytes[i ^ 1] ?? byte) : bytes;
  const end = bytes.length - unfinishedTail(ordered, 'utf16le')[0];
  const text = native.decodeUtf16(ordered, 0, end);
  return [text.toWellFormed(), !text.isWellFormed(), bytes.subarray(end)];
}

function decodeLegacy(bytes, converter) {
  const output = new Uint8Array(4 * bytes.length);
  const [next, left] = [Uint32Array.of(addressOf(bytes)), Uint32Array.of(bytes.length)];
  let text = '';
  let isFaulty = false;
  while (left[0] > 0) {
    const room = Uint32Array.of(output.length);
    const result = c.iconv(converter, next, left, Uint32Array.of(addressOf(output)), room);
    text += native.decodeUtf8(output, 0, output.length - room[0]);
    if (result >= 0 || result === EINVAL) break;
    text += REPLACEMENT;
    isFaulty = true;
    next[0]++;
    left[0]--;
  }
  return [text, isFaulty, bytes.subarray(bytes.length - left[0])];
}

// The Encoding Standard gives the five bytes that Windows leaves out their own numbers.
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';
const decodeWindows = (bytes) => native.decodeLatin1(bytes).replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252[byte.charCodeAt(0) - 0x80]);

// Returns undefined for an encoding that is not known.
function decoderOf(encoding) {
  if (encoding === 'utf-8') return decodeUtf8;
  if (encoding.startsWith('utf-16')) return (bytes) => decodeUtf16(bytes, encoding === 'utf-16be');
  if (encoding === 'windows-1252') return (bytes) => [decodeWindows(bytes), false, NOTHING];
  const converter = c.iconv_open('UTF-8', encoding);
  return converter === -1 ? undefined : (bytes) => decodeLegacy(bytes, converter);
}

class Converter {
  #encoding;
  #flags;
  #decode;
  #waiting = NOTHING;
  #isAtStart = true;

  constructor(encoding, flags) {
    this.#encoding = encoding;
    this.#flags = flags;
    this.#decode = decoderOf(encoding);
  }

  get isKnown() {
    return this.#decode !== undefined;
  }

  decode(input, isLast) {
    if (!ArrayBuffer.isView(input) && !types.isArrayBuffer(input) && !types.isSharedArrayBuffer(input)) {
      const message = 'The "input" argument must be an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView.';
      throw coded('ERR_INVALID_ARG_TYPE', message, TypeError);
    }
    const bytes = this.#waiting.length > 0 ? concatenate([this.#waiting, bytesOf(input)]) : bytesOf(input);
    const [text, isFaulty, rest] = this.#decode(bytes);
    const isCutShort = isLast && rest.length > 0;
    const dropsBOM = this.#isAtStart && !(this.#flags & KEEP_BOM) && text[0] === '\ufeff';
    this.#waiting = isLast ? NOTHING : rest.slice();
    this.#isAtStart = isLast || (this.#isAtStart && text === '');
    if ((isFaulty || isCutShort) && this.#flags & FATAL) {
      throw coded('ERR_ENCODING_INVALID_ENCODED_DATA', `The encoded data was not valid for encoding ${this.#encoding}`, TypeError);
    }
    return (dropsBOM ? text.slice(1) : text) + (isCutShort ? REPLACEMENT : '');
  }
}

module.exports = { Converter, FATAL, FLUSH, KEEP_BOM };
