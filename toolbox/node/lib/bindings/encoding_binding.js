'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { Converter, FATAL, KEEP_BOM } = require('../internal/converter');

const { encodeIntoResults } = binding('encoding_binding');

function encodeInto(text, target) {
  const written = native.writeUtf8(text, target);
  encodeIntoResults.set([native.decodeUtf8(target, 0, written).length, written]);
}

const decoder = (encoding) => (input, keepsBOM, isFatal) => {
  return new Converter(encoding, (keepsBOM ? KEEP_BOM : 0) | (isFatal ? FATAL : 0)).decode(input, true);
};

module.exports = {
  encodeInto,
  encodeUtf8String: native.encodeUtf8,
  decodeUTF8: decoder('utf-8'),
  decodeWindows1252: decoder('windows-1252'),
  toASCII: (name) => require('../internal/domains').toASCII(name) ?? '',
};
