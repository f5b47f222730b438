'use strict';
const { Converter, FLUSH } = require('../internal/converter');
const { decode, encode } = require('../internal/encodings');
const { toBuffer } = require('../internal/memory');

const ZERO_WIDTH = /[\p{Cc}\p{Cf}\p{Me}\p{Mn}\p{Emoji_Modifier}]/u;
const WIDE = new RegExp('[\\p{Emoji_Presentation}\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3041-\u4dbf\u4e00-\ua4cf' +
  '\ua960-\ua97f\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6' +
  '\u{1b000}-\u{1b2ff}\u{1f200}-\u{1f265}\u{20000}-\u{3fffd}]', 'u');
const UNREPRESENTABLE = { ascii: /[\x80-\u{10ffff}]/gu, latin1: /[\u0100-\u{10ffff}]/gu };
const TRANSCODED = ['ascii', 'latin1', 'utf8', 'utf16le'];
const ILLEGAL_ARGUMENT = 1;

function getStringWidth(text) {
  let width = 0;
  for (const character of text) {
    if (!ZERO_WIDTH.test(character)) width += WIDE.test(character) ? 2 : 1;
  }
  return width;
}

function getConverter(encoding, flags) {
  const converter = new Converter(encoding, flags);
  return converter.isKnown ? converter : undefined;
}

function transcode(bytes, from, to) {
  if (!TRANSCODED.includes(from) || !TRANSCODED.includes(to)) return ILLEGAL_ARGUMENT;
  const text = decode(bytes, from);
  return toBuffer(encode(to in UNREPRESENTABLE ? text.replace(UNREPRESENTABLE[to], '?') : text, to));
}

module.exports = {
  getConverter,
  getStringWidth,
  transcode,
  decode: (converter, input, flags) => converter.decode(input, (flags & FLUSH) !== 0),
  icuErrName: () => 'U_ILLEGAL_ARGUMENT_ERROR',
};
