// Comparison in the root order of CLDR. ASCII needs no table, and has a quick way of its own.
'use strict';
const { unsupported } = require('../bindings');
const { chooseLocale, writeTag } = require('./locales');
const { Options, callable, publish } = require('./service');

const ROOT_LANGUAGES = ['en', 'de', 'fr', 'ga', 'id', 'it', 'ms', 'nl', 'pt', 'sw', 'zu'];
const REGIONAL = ['en-US', 'de-AT']; // of any other, ICU reports the language alone
const PUNCTUATION = ' _-,;:!?.\'"()[]{}@*/\\&#%';
const SYMBOLS = '`^+<=>|~$';
// Each weighs less than a digit.
const WEIGHTS = Object.fromEntries([...PUNCTUATION, ...SYMBOLS].map((sign, index) => [sign, String.fromCharCode(index + 1)]));
const MOST_KEYS = 50000;

function accepts({ language, baseName, script, keywords }) {
  const known = Object.keys(keywords).every((key) => key === 'kn' || key === 'kf');
  return known && ROOT_LANGUAGES.includes(language) && script === undefined && baseName !== 'fr-CA';
}

const weighSign = (sign) => WEIGHTS[sign];
const weighNumber = (digits) => `0${String.fromCharCode(digits.length)}${digits}`;

// Returns the part of an ASCII text that counts.
function significant(text, { ignorePunctuation, numeric }) {
  const trimmed = numeric ? text.replace(/(?<!\d)0+(?=\d)/g, '') : text;
  return ignorePunctuation ? trimmed.replace(/[^\da-zA-Z`^+<=>|~$]/g, '') : trimmed;
}

// Returns a string that sorts as the text does but for case, or null unless the text is printable ASCII.
function asciiKey(text, settings) {
  if (/[^ -~]/.test(text) || (settings.numeric && settings.ignorePunctuation)) return null;
  const key = significant(text, settings).toLowerCase().replace(/[^a-z\d]/g, weighSign);
  return settings.numeric ? key.replace(/\d+/g, weighNumber) : key;
}

function keep(keys, text, key) {
  if (keys.size > MOST_KEYS) keys.clear();
  keys.set(text, key);
  return key;
}

function comparison(settings) {
  const asciiKeys = new Map();
  const fullKeys = new Map();
  const fullKey = (text) => fullKeys.get(text) ?? keep(fullKeys, text, require('./sort-key').sortKey(text, settings));
  const seesCase = settings.sensitivity === 'variant' || settings.sensitivity === 'case';
  const upperOrder = settings.caseFirst === 'upper' ? -1 : 1;
  return (first, second) => {
    const a = `${first}`;
    const b = `${second}`;
    let x = asciiKeys.get(a);
    let y = asciiKeys.get(b);
    if (x === undefined) x = keep(asciiKeys, a, asciiKey(a, settings));
    if (y === undefined) y = keep(asciiKeys, b, asciiKey(b, settings));
    if (x === null || y === null) {
      x = fullKey(a);
      y = fullKey(b);
    } else if (x === y && seesCase) {
      x = significant(a, settings);
      y = significant(b, settings);
      if (x !== y) return x < y ? upperOrder : -upperOrder;
    }
    if (x === y) return 0;
    return x < y ? -1 : 1;
  };
}

class Collator {
  #settings;
  #compare;

  constructor(locales, given) {
    const locale = chooseLocale('Collator', locales, accepts);
    const { kn, kf } = locale.keywords;
    const baseName = REGIONAL.includes(locale.baseName) ? locale.baseName : locale.language;
    const options = new Options('Collator', given);
    const usage = options.choice('usage', ['sort', 'search'], 'sort');
    if (usage === 'search') throw unsupported('The usage search of Intl.Collator');
    if (options.given.collation !== undefined) throw unsupported('The option collation of Intl.Collator');
    const numeric = options.flag('numeric', kn === '');
    const caseFirst = options.choice('caseFirst', ['upper', 'lower', 'false'], kf ?? 'false');
    const keywords = {};
    if (kn !== undefined && numeric === (kn === '')) keywords.kn = kn;
    if (caseFirst === kf) keywords.kf = kf;
    this.#settings = {
      locale: writeTag({ baseName, keywords }),
      usage,
      sensitivity: options.choice('sensitivity', ['base', 'accent', 'case', 'variant'], 'variant'),
      ignorePunctuation: options.flag('ignorePunctuation', false),
      collation: 'default',
      numeric,
      caseFirst,
    };
  }

  get compare() {
    return (this.#compare ??= comparison(this.#settings));
  }

  resolvedOptions() {
    return { ...this.#settings };
  }
}

module.exports = { Collator: callable(publish(Collator, accepts)) };
