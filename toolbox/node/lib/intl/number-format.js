'use strict';
const { unsupported } = require('../bindings');
const { magnitude, readDigitOptions, round, shift, toDecimal } = require('./digits');
const { chooseLocale, isAmerican, isPlain } = require('./locales');
const { Options, callable, joinParts, publish, recorded, requireOption } = require('./service');

const COMPACT = { short: ['K', 'M', 'B', 'T'], long: ['thousand', 'million', 'billion', 'trillion'] };
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

const accepts = (locale) => isPlain(locale, ['en', 'en-US', 'en-GB', 'en-CA']);
const part = (type, value) => ({ type, value });

function readCurrency(options) {
  if (options.given.currency === undefined) throw new TypeError('Currency code is required with currency style.');
  const currency = `${options.given.currency}`;
  if (!/^[a-z]{3}$/i.test(currency)) throw new RangeError(`Invalid currency code : ${currency}`);
  return {
    currency: currency.toUpperCase(),
    currencyDisplay: options.choice('currencyDisplay', ['code', 'symbol', 'narrowSymbol', 'name'], 'symbol'),
    currencySign: options.choice('currencySign', ['standard', 'accounting'], 'standard'),
  };
}

function readUnit(options) {
  if (options.given.unit === undefined) throw new TypeError('Unit is required with unit style.');
  const unit = `${options.given.unit}`;
  const units = recorded('units');
  const simple = unit.split('-per-');
  if (simple.length > 2 || !simple.every((name) => Object.hasOwn(units, name))) {
    throw new RangeError(`Invalid unit argument for Intl.NumberFormat() '${unit}'`);
  }
  if (!Object.hasOwn(units, unit)) throw unsupported(`The unit ${unit}`);
  return { unit, unitDisplay: options.choice('unitDisplay', ['short', 'narrow', 'long'], 'short') };
}

function currencyFacts(code) {
  const currencies = recorded('currencies');
  if (!Object.hasOwn(currencies, code)) throw unsupported(`The currency ${code}`);
  return currencies[code];
}

function readGrouping(options, fallback) {
  const { useGrouping } = options.given;
  if (useGrouping === undefined || useGrouping === 'true' || useGrouping === 'false') return fallback;
  if (useGrouping === true) return 'always';
  return useGrouping ? options.choice('useGrouping', ['min2', 'auto', 'always']) : false;
}

function readSettings(locales, given) {
  const locale = chooseLocale('NumberFormat', locales, accepts);
  const options = new Options('NumberFormat', given);
  const numberingSystem = requireOption(options, 'numberingSystem', 'latn');
  const style = options.choice('style', ['decimal', 'percent', 'currency', 'unit'], 'decimal');
  const measure = { currency: readCurrency, unit: readUnit }[style]?.(options);
  const notation = options.choice('notation', ['standard', 'scientific', 'engineering', 'compact'], 'standard');
  const isCompact = notation === 'compact';
  if (!isAmerican(locale) && (measure || notation !== 'standard')) {
    throw unsupported(`A currency, unit or notation in the locale ${locale.baseName}`);
  }
  const least = style === 'currency' ? currencyFacts(measure.currency).digits : 0;
  const { limits, rounding } = readDigitOptions(options, least, style === 'currency' || style === 'percent' ? least : 3, isCompact);
  return {
    locale: locale.baseName,
    numberingSystem,
    style,
    ...measure,
    ...limits,
    useGrouping: readGrouping(options, isCompact ? 'min2' : 'auto'),
    notation,
    ...(isCompact && { compactDisplay: options.choice('compactDisplay', ['short', 'long'], 'short') }),
    signDisplay: options.choice('signDisplay', ['auto', 'never', 'always', 'exceptZero', 'negative'], 'auto'),
    ...rounding,
  };
}

// Returns the power of ten that a notation takes out of a number.
function powerFor(number, notation) {
  if (notation === 'standard') return 0;
  if (notation === 'scientific') return magnitude(number);
  const thousands = 3 * Math.floor(magnitude(number) / 3);
  return notation === 'engineering' ? thousands : Math.min(Math.max(thousands, 0), 3 * COMPACT.short.length);
}

function groupedParts(whole, useGrouping) {
  if (!useGrouping || whole.length < (useGrouping === 'min2' ? 5 : 4)) return [part('integer', whole)];
  const parts = [part('integer', whole.slice(0, whole.length % 3 || 3))];
  for (let start = parts[0].value.length; start < whole.length; start += 3) {
    parts.push(part('group', ','), part('integer', whole.slice(start, start + 3)));
  }
  return parts;
}

function powerParts(power, { notation, compactDisplay, style, currencyDisplay }) {
  if (notation === 'standard' || (notation === 'compact' && power === 0)) return [];
  if (notation !== 'compact') {
    const sign = power < 0 ? [part('exponentMinusSign', '-')] : [];
    return [part('exponentSeparator', 'E'), ...sign, part('exponentInteger', `${Math.abs(power)}`)];
  }
  const isShort = compactDisplay === 'short' || (style === 'currency' && currencyDisplay !== 'name');
  return isShort ? [part('compact', COMPACT.short[power / 3 - 1])] : [part('literal', ' '), part('compact', COMPACT.long[power / 3 - 1])];
}

// Returns the parts of a number without its sign, and what its sign and unit depend on.
function describe(value, settings) {
  if (Number.isNaN(value)) return { parts: [part('nan', 'NaN')], isZero: true };
  if (value === Infinity || value === -Infinity) return { parts: [part('infinity', '∞')], negative: value < 0 };
  const exact = settings.style === 'percent' ? shift(toDecimal(value), 2) : toDecimal(value);
  let power = powerFor(exact, settings.notation);
  let rounded = round(shift(exact, -power), settings);
  const carried = rounded.number.units === 0n ? power : powerFor(shift(rounded.number, power), settings.notation);
  if (carried !== power) {
    power = carried;
    rounded = round(shift(exact, -power), settings);
  }
  const { number, whole, fraction } = rounded;
  const parts = groupedParts(whole, settings.useGrouping);
  if (fraction !== '') parts.push(part('decimal', '.'), part('fraction', fraction));
  parts.push(...powerParts(power, settings));
  const isOne = power === 0 && fraction === '' && Number(whole) === 1;
  return { parts, negative: exact.negative, isZero: number.units === 0n, isOne };
}

function signParts({ negative, isZero }, signDisplay) {
  if (signDisplay === 'never' || (isZero && (signDisplay === 'exceptZero' || signDisplay === 'negative'))) return [];
  if (negative) return [part('minusSign', '-')];
  return signDisplay === 'always' || signDisplay === 'exceptZero' ? [part('plusSign', '+')] : [];
}

function currencyParts({ parts, isOne }, sign, { currency, currencyDisplay, currencySign }) {
  const facts = currencyFacts(currency);
  if (currencyDisplay === 'name') return [...sign, ...parts, part('literal', ' '), part('currency', facts.names[isOne ? 0 : 1])];
  const symbol = facts[currencyDisplay] ?? currency;
  const space = parts[0].type === 'integer' && /\P{S}$/u.test(symbol) ? [part('literal', '\u00a0')] : [];
  const amount = [part('currency', symbol), ...space, ...parts];
  const isBracketed = currencySign === 'accounting' && sign[0]?.type === 'minusSign' && parts.at(-1).type !== 'compact';
  if (isBracketed) return [part('literal', '('), ...amount, part('literal', ')')];
  return [...sign, ...amount];
}

function toNumeric(value) {
  const primitive = Object(value) === value ? value.valueOf() : value;
  if (typeof primitive === 'bigint') return primitive;
  const number = Number(primitive);
  return typeof primitive === 'string' && Number.isFinite(number) && DECIMAL.test(primitive.trim()) ? primitive.trim() : number;
}

function partsOf(value, settings) {
  const number = describe(toNumeric(value), settings);
  const sign = signParts(number, settings.signDisplay);
  if (settings.style === 'currency') return currencyParts(number, sign, settings);
  const parts = [...sign, ...number.parts];
  if (settings.style === 'percent') parts.push(part(settings.notation === 'compact' ? 'unit' : 'percentSign', '%'));
  if (settings.style === 'unit') {
    const suffix = recorded('units')[settings.unit][settings.unitDisplay][number.isOne ? 0 : 1];
    const name = suffix.trimStart();
    if (name !== suffix) parts.push(part('literal', suffix[0]));
    parts.push(part('unit', name));
  }
  return parts;
}

class NumberFormat {
  #settings;
  #format;

  constructor(locales, given) {
    this.#settings = readSettings(locales, given);
  }

  get format() {
    return (this.#format ??= (value) => joinParts(partsOf(value, this.#settings)));
  }

  formatToParts(value) {
    return partsOf(value, this.#settings);
  }

  formatRange() {
    throw unsupported('formatRange of Intl.NumberFormat');
  }

  formatRangeToParts() {
    throw unsupported('formatRangeToParts of Intl.NumberFormat');
  }

  resolvedOptions() {
    return { ...this.#settings };
  }
}

module.exports = { NumberFormat: callable(publish(NumberFormat, accepts)) };
