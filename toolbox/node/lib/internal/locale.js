// The methods that depend on a locale, as Node has them for en-US. QuickJS's own would give other answers.
const { unsupported } = load('internal/errors');

const symbols = '\t\n\v\f\r _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$';

function check(method, locale, options, known) {
  if (locale !== undefined && !/^en(-US)?$/.test(locale)) throw unsupported(`the locale ${locale}`);
  for (const name of Object.keys(options)) if (!known.includes(name)) throw unsupported(`the option ${name} of ${method}`);
}

// Returns the weights of a text's letters, of their accents and of their cases.
function weigh(text, numeric) {
  const levels = [[], [], []];
  for (const [, base, accents] of String(text).normalize('NFD').matchAll(numeric ? /(\d+|.)(\p{M}*)/gsu : /(.)(\p{M}*)/gsu)) {
    const lower = base.toLowerCase(), symbol = symbols.indexOf(base);
    levels[0].push(...symbol >= 0 ? [0, symbol] : /\d/.test(base) ? [1, BigInt(base)] : [2, lower]);
    levels[1].push(accents);
    levels[2].push(lower !== base);
  }
  return levels;
}

function compareLists(a, b) {
  const i = a.findIndex((weight, j) => weight !== b[j]);
  return i < 0 || i >= b.length ? Math.sign(a.length - b.length) : a[i] < b[i] ? -1 : 1;
}

function localeCompare(other, locale, options = {}) {
  check('localeCompare', locale, options, ['numeric', 'sensitivity']);
  const a = weigh(this, options.numeric), b = weigh(other, options.numeric);
  const levels = { base: [0], accent: [0, 1], case: [0, 2] }[options.sensitivity] ?? [0, 1, 2];
  return levels.reduce((order, level) => order || compareLists(a[level], b[level]), 0);
}

function number(locale, options = {}) {
  check('toLocaleString', locale, options, ['minimumFractionDigits', 'maximumFractionDigits']);
  const least = options.minimumFractionDigits ?? 0, most = options.maximumFractionDigits ?? Math.max(least, 3);
  const [, sign, whole, fraction = '', exponent = 0] = /^(-?)(\d+)\.?(\d+)?(?:e(.*))?$/.exec(Object.is(this, -0) ? '-0' : this) ?? [];
  if (!whole) return String(this).replace('Infinity', '∞');
  // The shortest decimal form is rounded, with halves going away from zero.
  const shift = BigInt(most + Number(exponent) - fraction.length), all = BigInt(whole + fraction);
  const digits = String(shift >= 0 ? all * 10n ** shift : (2n * all / 10n ** -shift + 1n) / 2n).padStart(most + 1, '0'), point = digits.length - most;
  const kept = digits.slice(point).replace(/0+$/, '').padEnd(least, '0');
  return sign + digits.slice(0, point).replace(/\B(?=(\d{3})+$)/g, ',') + (kept && `.${kept}`);
}

const dated = (method, show) => function (locale, options = {}) {
  check(method, locale, options, []);
  return isNaN(this) ? 'Invalid Date' : show(this);
};
const day = (date) => `${date.getMonth() + 1}/${date.getDate()}/${date.getFullYear()}`;
const time = (date) => `${date.getHours() % 12 || 12}${date.toTimeString().slice(2, 8)} ${date.getHours() < 12 ? 'AM' : 'PM'}`;

module.exports = {
  String: { localeCompare },
  Number: { toLocaleString: number },
  BigInt: { toLocaleString: number },
  Date: {
    toLocaleDateString: dated('toLocaleDateString', day),
    toLocaleTimeString: dated('toLocaleTimeString', time),
    toLocaleString: dated('toLocaleString', (date) => `${day(date)}, ${time(date)}`),
  },
};
