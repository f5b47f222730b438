'use strict';
const { chooseLocale, isAmerican } = require('./locales');
const { NumberFormat } = require('./number-format');
const { Options, joinParts, publish, recorded, requireOption } = require('./service');

// ICU rounds a value to these before it looks for a word such as tomorrow.
const HUNDREDTHS = 100;

const numbers = new NumberFormat();
const literal = (value) => (value === '' ? [] : [{ type: 'literal', value }]);

class RelativeTimeFormat {
  #settings;

  constructor(locales, given) {
    const options = new Options('RelativeTimeFormat', given);
    this.#settings = {
      locale: chooseLocale('RelativeTimeFormat', locales, isAmerican).baseName,
      style: options.choice('style', ['long', 'short', 'narrow'], 'long'),
      numeric: options.choice('numeric', ['always', 'auto'], 'always'),
      numberingSystem: requireOption(options, 'numberingSystem', 'latn'),
    };
  }

  format(value, unit) {
    return joinParts(this.#parts(value, unit, 'format'));
  }

  formatToParts(value, unit) {
    return this.#parts(value, unit, 'formatToParts');
  }

  #parts(given, name, method) {
    const caller = `Intl.RelativeTimeFormat.prototype.${method}()`;
    const value = +given;
    const unit = `${name}`.replace(/s$/, '');
    const units = recorded('relative-times')[this.#settings.style];
    if (!Number.isFinite(value)) throw new RangeError(`Value need to be finite number for ${caller}`);
    if (!Object.hasOwn(units, unit)) throw new RangeError(`Invalid unit argument for ${caller} '${name}'`);
    const { words, past, future } = units[unit];
    const word = words[Math.sign(value) * Math.round(Math.abs(value) * HUNDREDTHS) / HUNDREDTHS];
    if (this.#settings.numeric === 'auto' && word !== undefined) return literal(word);
    const parts = numbers.formatToParts(Math.abs(value)).map((part) => ({ ...part, unit }));
    const [before, after] = (value < 0 || Object.is(value, -0) ? past : future)[joinParts(parts) === '1' ? 0 : 1];
    return [...literal(before), ...parts, ...literal(after)];
  }

  resolvedOptions() {
    return { ...this.#settings };
  }
}

module.exports = { RelativeTimeFormat: publish(RelativeTimeFormat, isAmerican) };
