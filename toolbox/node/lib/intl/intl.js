// Intl for English. A class is loaded when it is first used.
'use strict';
const { defineLazily } = require('../internal/realm');
const { unsupported } = require('../bindings');
const { getCanonicalLocales } = require('./locales');
const { recorded } = require('./service');

const CLASSES = {
  Collator: './collator',
  DateTimeFormat: './date-time-format',
  ListFormat: './list-format',
  Locale: './locale',
  NumberFormat: './number-format',
  PluralRules: './plural-rules',
  RelativeTimeFormat: './relative-time-format',
  Segmenter: './segmenter',
};

function supportedValuesOf(key) {
  const values = recorded('values');
  if (!Object.hasOwn(values, key)) throw new RangeError(`Invalid key : ${key}`);
  return [...values[key]];
}

function DisplayNames() {
  throw unsupported('Intl.DisplayNames');
}

const Intl = Object.defineProperty({}, Symbol.toStringTag, { value: 'Intl', configurable: true });
for (const [name, file] of Object.entries(CLASSES)) defineLazily(Intl, name, () => require(file)[name]);
for (const value of [DisplayNames, getCanonicalLocales, supportedValuesOf]) {
  Object.defineProperty(Intl, value.name, { value, writable: true, configurable: true });
}

module.exports = Intl;
