// The parts of a language tag. What needs data about the locale is refused.
'use strict';
const { unsupported } = require('../bindings');
const { parseTag, writeTag } = require('./locales');

const KEYWORDS = { calendar: 'ca', caseFirst: 'kf', collation: 'co', hourCycle: 'hc', numberingSystem: 'nu', numeric: 'kn' };
const LACKING = ['calendars', 'collations', 'hourCycles', 'maximize', 'minimize', 'numberingSystems', 'textInfo', 'timeZones', 'weekInfo'];
const NO_TAG = "First argument to Intl.Locale constructor can't be empty or missing";

class Locale {
  #parts;

  constructor(tag, options = {}) {
    if (typeof tag !== 'string' && Object(tag) !== tag) throw new TypeError(NO_TAG);
    if (tag === '') throw new RangeError(NO_TAG);
    const parts = parseTag(`${tag}`);
    const baseName = ['language', 'script', 'region'].map((name) => options[name] ?? parts[name]).filter(Boolean).join('-');
    for (const [name, key] of Object.entries(KEYWORDS)) {
      if (options[name] !== undefined) parts.keywords[key] = `${name === 'numeric' ? Boolean(options[name]) : options[name]}`;
    }
    this.#parts = parseTag(writeTag({ ...parts, baseName }));
  }

  toString() {
    return writeTag(this.#parts);
  }

  static {
    const define = (name, get) => Object.defineProperty(this.prototype, name, { get, configurable: true });
    for (const name of ['baseName', 'language', 'region', 'script']) {
      define(name, function () {
        return this.#parts[name];
      });
    }
    for (const [name, key] of Object.entries(KEYWORDS)) {
      define(name, function () {
        const value = this.#parts.keywords[key];
        return name === 'numeric' ? value === '' : value;
      });
    }
    for (const name of LACKING) {
      define(name, () => {
        throw unsupported(`${name} of Intl.Locale`);
      });
    }
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: 'Intl.Locale', configurable: true });
  }
}

module.exports = { Locale };
