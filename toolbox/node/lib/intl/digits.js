// Rounding in decimal. A number is {negative, units, exponent}, and its size is the BigInt units times ten to the exponent.
'use strict';
const { unsupported } = require('../bindings');

const DIRECTIONS = ['ceil', 'floor', 'expand', 'trunc'];
const MODES = [...DIRECTIONS, 'halfCeil', 'halfFloor', 'halfExpand', 'halfTrunc', 'halfEven'];
const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const COMPACT_LIMITS = { minimumFractionDigits: 0, maximumFractionDigits: 0, minimumSignificantDigits: 1, maximumSignificantDigits: 2 };

// Takes a finite number, a BigInt, or a string of decimal digits.
function toDecimal(value) {
  const [, sign, whole, fraction = '', power = 0] = /^([-+]?)(\d*)(?:\.(\d*))?(?:e(.*))?$/i.exec(value);
  const units = BigInt(whole + fraction);
  if (power < -1000) throw unsupported(`Formatting ${value}`);
  return { negative: sign === '-' || Object.is(value, -0), units, exponent: units === 0n ? 0 : power - fraction.length };
}

const magnitude = ({ units, exponent }) => (units === 0n ? 0 : `${units}`.length - 1 + exponent);
const shift = (number, places) => ({ ...number, exponent: number.exponent + places });

function fractionLimits(options, least, most) {
  const minimum = options.integer('minimumFractionDigits', 0, 100);
  const maximum = options.integer('maximumFractionDigits', 0, 100);
  if (minimum > maximum) throw new RangeError('maximumFractionDigits value is out of range.');
  return {
    minimumFractionDigits: minimum ?? Math.min(least, maximum ?? least),
    maximumFractionDigits: maximum ?? Math.max(most, minimum ?? most),
  };
}

function significantLimits(options) {
  const minimumSignificantDigits = options.integer('minimumSignificantDigits', 1, 21, 1);
  const maximumSignificantDigits = options.integer('maximumSignificantDigits', minimumSignificantDigits, 21, 21);
  return { minimumSignificantDigits, maximumSignificantDigits };
}

// Returns the limits and the rounding apart, as resolvedOptions has other things between them.
function readDigitOptions(options, least, most, isCompact) {
  const limits = { minimumIntegerDigits: options.integer('minimumIntegerDigits', 1, 21, 1) };
  const rounding = {
    roundingIncrement: options.integer('roundingIncrement', 1, 5000, 1),
    roundingMode: options.choice('roundingMode', MODES, 'halfExpand'),
    roundingPriority: options.choice('roundingPriority', ['auto', 'morePrecision', 'lessPrecision'], 'auto'),
    trailingZeroDisplay: options.choice('trailingZeroDisplay', ['auto', 'stripIfInteger'], 'auto'),
  };
  if (!INCREMENTS.includes(rounding.roundingIncrement)) throw new RangeError('roundingIncrement value is out of range.');
  const has = (kind) => options.given[`minimum${kind}Digits`] !== undefined || options.given[`maximum${kind}Digits`] !== undefined;
  const fraction = () => fractionLimits(options, least, most);
  if (rounding.roundingPriority !== 'auto') Object.assign(limits, fraction(), significantLimits(options));
  else if (has('Significant')) Object.assign(limits, significantLimits(options));
  else if (has('Fraction') || !isCompact) Object.assign(limits, fraction());
  else {
    Object.assign(limits, COMPACT_LIMITS);
    rounding.roundingPriority = 'morePrecision';
  }
  if (rounding.roundingIncrement !== 1) {
    if (limits.maximumSignificantDigits !== undefined) throw new TypeError('RoundingType is not fractionDigits');
    const isFixed = limits.minimumFractionDigits === limits.maximumFractionDigits;
    if (!isFixed) throw new RangeError('maximumFractionDigits value is out of range.');
  }
  return { limits, rounding };
}

function roundsAway(mode, negative, steps, rest, step) {
  const isHalf = mode.startsWith('half');
  if (rest === 0n) return false;
  if (isHalf && 2n * rest !== step) return 2n * rest > step;
  const away = { ceil: !negative, floor: negative, expand: true, trunc: false, even: steps % 2n === 1n };
  return away[isHalf ? mode.slice('half'.length).toLowerCase() : mode];
}

function roundAt(number, exponent, { roundingMode, roundingIncrement }) {
  const { negative } = number;
  const surplus = exponent - number.exponent;
  if (surplus <= 0 && roundingIncrement === 1) return number;
  const units = number.units * 10n ** BigInt(Math.max(-surplus, 0));
  const step = BigInt(roundingIncrement) * 10n ** BigInt(Math.max(surplus, 0));
  const steps = units / step;
  const rounded = roundsAway(roundingMode, negative, steps, units % step, step) ? steps + 1n : steps;
  return { negative, units: rounded * BigInt(roundingIncrement), exponent };
}

// Returns the rounded number, with the digits to show before its point and after.
function round(exact, settings) {
  const significantEnd = magnitude(exact) - settings.maximumSignificantDigits + 1;
  const fractionEnd = -settings.maximumFractionDigits;
  let bySignificant = settings.maximumSignificantDigits !== undefined;
  if (settings.roundingPriority !== 'auto') {
    const carry = magnitude(roundAt(exact, significantEnd, settings)) - magnitude(exact);
    bySignificant = (significantEnd + carry <= fractionEnd) === (settings.roundingPriority === 'morePrecision');
  }
  const number = roundAt(exact, bySignificant ? significantEnd : fractionEnd, settings);
  const places = Math.max(-number.exponent, 0);
  const digits = (number.units === 0n ? '' : `${number.units}${'0'.repeat(Math.max(number.exponent, 0))}`).padStart(places, '0');
  const whole = digits.slice(0, digits.length - places).padStart(settings.minimumIntegerDigits, '0');
  const fraction = digits.slice(digits.length - places).replace(/0+$/, '');
  if (fraction === '' && settings.trailingZeroDisplay === 'stripIfInteger') return { number, whole, fraction };
  const least = bySignificant ? settings.minimumSignificantDigits - 1 - magnitude(number) : settings.minimumFractionDigits;
  return { number, whole, fraction: fraction.padEnd(least, '0') };
}

module.exports = { magnitude, readDigitOptions, round, shift, toDecimal };
