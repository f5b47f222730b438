'use strict';
const { unsupported } = require('../bindings');
const { readDigitOptions, round, toDecimal } = require('./digits');
const { chooseLocale } = require('./locales');
const { Options, publish } = require('./service');

const CATEGORIES = { cardinal: ['one', 'other'], ordinal: ['few', 'one', 'two', 'other'] };

const accepts = ({ language }) => language === 'en';

class PluralRules {
  #settings;

  constructor(locales, given) {
    chooseLocale('PluralRules', locales, accepts);
    const options = new Options('PluralRules', given);
    const type = options.choice('type', ['cardinal', 'ordinal'], 'cardinal');
    const { limits, rounding } = readDigitOptions(options, 0, 3, false);
    this.#settings = { locale: 'en', type, ...limits, pluralCategories: CATEGORIES[type], ...rounding };
  }

  select(value) {
    if (!Number.isFinite(+value)) return 'other';
    const { whole, fraction } = round(toDecimal(+value), this.#settings);
    if (this.#settings.type === 'cardinal') return Number(whole) === 1 && fraction === '' ? 'one' : 'other';
    if (Number(fraction) !== 0 || whole.at(-2) === '1') return 'other';
    return { 1: 'one', 2: 'two', 3: 'few' }[whole.at(-1)] ?? 'other';
  }

  selectRange() {
    throw unsupported('selectRange of Intl.PluralRules');
  }

  resolvedOptions() {
    const resolved = { ...this.#settings, pluralCategories: [...this.#settings.pluralCategories] };
    if (resolved.maximumSignificantDigits !== undefined) {
      delete resolved.minimumFractionDigits;
      delete resolved.maximumFractionDigits;
    }
    return resolved;
  }
}

module.exports = { PluralRules: publish(PluralRules, accepts) };
