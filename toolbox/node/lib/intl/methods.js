// The methods of strings, numbers and dates that take a locale.
'use strict';

const MOST_KEPT = 100;

const isSimple = (value) => value === null || typeof value !== 'object';

// These methods are called in loops with the same arguments, and making the object is most of the work.
function remembering(make) {
  const kept = new Map();
  const plain = new Map();
  return (locales, options) => {
    if (options === undefined && (locales === undefined || typeof locales === 'string')) {
      return plain.get(locales) ?? plain.set(locales, make(locales)).get(locales);
    }
    if (!isSimple(locales) || isSimple(options) || Object.getPrototypeOf(options) !== Object.prototype) return make(locales, options);
    let key = `${typeof locales} ${locales}`;
    for (const name in options) {
      const value = options[name];
      if (!isSimple(value)) return make(locales, options);
      key += `\0${name} ${typeof value} ${value}`;
    }
    if (kept.size > MOST_KEPT) kept.clear();
    if (!kept.has(key)) kept.set(key, make(locales, options));
    return kept.get(key);
  };
}

const comparison = remembering((locales, options) => new (require('./collator').Collator)(locales, options).compare);
const numberFormat = remembering((locales, options) => new (require('./number-format').NumberFormat)(locales, options).format);

function localeCompare(other, locales, options) {
  if (this === undefined || this === null) throw new TypeError('String.prototype.localeCompare called on null or undefined');
  return comparison(locales, options)(this, other);
}

function numberMethod(Type) {
  return function (locales, options) {
    return numberFormat(locales, options)(Type.prototype.valueOf.call(this));
  };
}

function dateMethod(required, defaults) {
  const make = (locales, options) => require('./date-time-format').formatterFor(locales, options, required, defaults);
  const byZone = new Map();
  return function (locales, options) {
    const time = Date.prototype.getTime.call(this);
    if (Number.isNaN(time)) return 'Invalid Date';
    const zone = require('./zones').localSetting();
    if (!byZone.has(zone)) byZone.set(zone, remembering(make));
    return byZone.get(zone)(locales, options)(time);
  };
}

module.exports = {
  String: { localeCompare },
  Number: { toLocaleString: numberMethod(Number) },
  BigInt: { toLocaleString: numberMethod(BigInt) },
  Date: {
    toLocaleString: dateMethod('any', 'all'),
    toLocaleDateString: dateMethod('date', 'date'),
    toLocaleTimeString: dateMethod('time', 'time'),
  },
};
