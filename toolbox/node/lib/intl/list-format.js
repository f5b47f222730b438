'use strict';
const { chooseLocale, isPlain } = require('./locales');
const { Options, joinParts, publish, recorded } = require('./service');

const accepts = (locale) => isPlain(locale, ['en', 'en-US', 'en-GB', 'en-CA']);

class ListFormat {
  #settings;

  constructor(locales, given) {
    const locale = chooseLocale('ListFormat', locales, accepts).baseName;
    const options = new Options('ListFormat', given);
    const type = options.choice('type', ['conjunction', 'disjunction', 'unit'], 'conjunction');
    this.#settings = { locale, type, style: options.choice('style', ['long', 'short', 'narrow'], 'long') };
  }

  format(list) {
    return joinParts(this.formatToParts(list));
  }

  formatToParts(list = []) {
    const { locale, type, style } = this.#settings;
    const { pair, middle, end } = recorded('lists')[locale === 'en' ? 'en-US' : locale][type][style];
    const items = [...list];
    const last = items.length === 2 ? pair : end;
    return items.flatMap((value, index) => {
      if (typeof value !== 'string') throw new TypeError(`Iterable yielded ${String(value)} which is not a string`);
      const element = { type: 'element', value };
      return index === 0 ? [element] : [{ type: 'literal', value: index === items.length - 1 ? last : middle }, element];
    });
  }

  resolvedOptions() {
    return { ...this.#settings };
  }
}

module.exports = { ListFormat: publish(ListFormat, accepts) };
