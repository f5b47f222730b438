// Dates and times, in the patterns that extract-intl.js recorded.
// A pattern is a list of literal strings and of fields, each [type, style] with the names of its values if it has names.
'use strict';
const { unsupported } = require('../bindings');
const { chooseLocale, isPlain } = require('./locales');
const { Options, callable, joinParts, publish, recorded, requireOption } = require('./service');
const { localZone, namedZone, zoneName } = require('./zones');

const LOCALES = { 'en': 'en-US', 'en-US': 'en-US', 'en-GB': 'en-GB', 'en-CA': 'en-CA', 'sv': 'sv-SE', 'sv-SE': 'sv-SE' };
const NUMERIC = ['numeric', '2-digit'];
const NAMED = ['narrow', 'short', 'long'];
const STYLES = ['full', 'long', 'medium', 'short'];
const DATE_FIELDS = { weekday: NAMED, era: NAMED, year: NUMERIC, month: [...NUMERIC, ...NAMED], day: NUMERIC };
const TIME_FIELDS = { hour: NUMERIC, minute: NUMERIC, second: NUMERIC };
const ZONE_STYLES = ['short', 'long', 'shortOffset', 'longOffset'];
const CLOCK_FIELDS = { weekday: NAMED, ...TIME_FIELDS, fraction: [true], timeZoneName: ZONE_STYLES };
const DAY = 86400000;
const LAST_TIME = 1e8 * DAY;
const DAYS_IN_400_YEARS = 146097;

const accepts = (locale) => isPlain(locale, Object.keys(LOCALES));

function readFields(options) {
  const fields = {};
  for (const [name, styles] of Object.entries({ ...DATE_FIELDS, ...TIME_FIELDS })) fields[name] = options.choice(name, styles);
  fields.fractionalSecondDigits = options.integer('fractionalSecondDigits', 1, 3);
  fields.timeZoneName = options.choice('timeZoneName', [...ZONE_STYLES, 'shortGeneric', 'longGeneric']);
  if (fields.timeZoneName?.endsWith('Generic')) throw unsupported(`The timeZoneName ${fields.timeZoneName}`);
  if (options.choice('dayPeriod', NAMED)) throw unsupported('The option dayPeriod of Intl.DateTimeFormat');
  return fields;
}

const hasTime = (fields) => Boolean(fields.hour ?? fields.minute ?? fields.second ?? fields.fractionalSecondDigits);

function addDefaults(fields, required, defaults) {
  const hasDate = fields.weekday ?? fields.year ?? fields.month ?? fields.day;
  if ((required !== 'time' && hasDate) || (required !== 'date' && hasTime(fields))) return;
  if (defaults !== 'time') Object.assign(fields, { year: 'numeric', month: 'numeric', day: 'numeric' });
  if (defaults !== 'date') Object.assign(fields, { hour: 'numeric', minute: 'numeric', second: 'numeric' });
}

// The tables list every choice of styles, as an odometer counts, with a field's absence first.
function placeOf(fields, kinds) {
  return Object.entries(kinds).reduce((place, [name, styles]) => place * (styles.length + 1) + styles.indexOf(fields[name]) + 1, 0);
}

function patternOfFields(fields, cycle, { dates, times, patterns }) {
  const [alone, withZone, glue] = dates[placeOf(fields, DATE_FIELDS)];
  if (!hasTime(fields)) return patterns[fields.timeZoneName ? withZone : alone];
  const hasGap = fields.fractionalSecondDigits ? !(fields.minute && fields.second) : fields.hour && fields.second && !fields.minute;
  if (hasGap) throw unsupported('A time with a smaller field but not the larger');
  const hasDay = fields.era ?? fields.year ?? fields.month ?? fields.day;
  const choices = { ...fields, fraction: Boolean(fields.fractionalSecondDigits) };
  if (hasDay) choices.weekday = undefined;
  const time = patterns[times[cycle][placeOf(choices, CLOCK_FIELDS)]];
  if (!hasDay) return time;
  if (glue === null) throw unsupported('This choice of fields for Intl.DateTimeFormat');
  const date = [...patterns[alone]];
  const ending = typeof date.at(-1) === 'string' ? date.pop() : '';
  return [...date, ending + glue, ...time];
}

function checkStyles(fields, dateStyle, timeStyle, required) {
  if (Object.values(fields).some(Boolean)) throw new TypeError('Invalid option : option');
  if (required === 'date' && timeStyle) throw new TypeError('Invalid option : timeStyle');
  if (required === 'time' && dateStyle) throw new TypeError('Invalid option : dateStyle');
}

function readSettings(locales, given, required, defaults) {
  const locale = chooseLocale('DateTimeFormat', locales, accepts).baseName;
  const calendar = recorded(`calendar-${LOCALES[locale]}`);
  const options = new Options('DateTimeFormat', given);
  requireOption(options, 'calendar', 'gregory');
  requireOption(options, 'numberingSystem', 'latn');
  const hour12 = options.flag('hour12');
  const wanted = options.choice('hourCycle', ['h11', 'h12', 'h23', 'h24'], 'usual');
  const cycle = hour12 === undefined ? wanted : calendar.cycles[hour12];
  const zone = options.given.timeZone === undefined ? localZone() : namedZone(`${options.given.timeZone}`);
  const fields = readFields(options);
  const dateStyle = options.choice('dateStyle', STYLES);
  const timeStyle = options.choice('timeStyle', STYLES);
  const asksForHour = Boolean(fields.hour ?? timeStyle);
  if (dateStyle || timeStyle) checkStyles(fields, dateStyle, timeStyle, required);
  else addDefaults(fields, required, defaults);
  const styled = calendar.styles[cycle][placeOf({ dateStyle, timeStyle }, { dateStyle: STYLES, timeStyle: STYLES })];
  const pattern = dateStyle || timeStyle ? calendar.patterns[styled] : patternOfFields(fields, cycle, calendar);
  // V8 applies the rare cycles only to an hour that was asked for.
  const hourCycle = calendar.cycles[cycle] ?? (asksForHour ? cycle : { h11: 'h12', h24: 'h23' }[cycle] ?? cycle);
  return { locale, calendar, zone, fields, dateStyle, timeStyle, pattern, hourCycle };
}

function valuesAt(time, { zone, hourCycle }) {
  // The calendar repeats every 400 years, which keeps the ends of time within what a Date can hold.
  const repeats = Math.trunc(time / DAY / DAYS_IN_400_YEARS);
  const date = new Date(time - repeats * DAYS_IN_400_YEARS * DAY + 1000 * zone.offsetAt(time));
  const year = date.getUTCFullYear() + 400 * repeats;
  const hour = date.getUTCHours();
  return {
    era: Number(year > 0),
    year: year > 0 ? year : 1 - year,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    weekday: date.getUTCDay(),
    dayPeriod: Number(hour >= 12),
    hour: { h11: hour % 12, h12: hour % 12 || 12, h23: hour, h24: hour || 24 }[hourCycle],
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    fractionalSecond: date.getUTCMilliseconds(),
  };
}

function partsOf(date, settings) {
  const { calendar, fields, pattern, zone } = settings;
  const time = date === undefined ? Date.now() : Math.trunc(date);
  if (!(Math.abs(time) <= LAST_TIME)) throw new RangeError('Invalid time value');
  const values = valuesAt(time, settings);
  function write([type, style, names]) {
    const value = values[type];
    if (names !== undefined) return calendar.names[names][type === 'month' ? value - 1 : value];
    if (type === 'timeZoneName') return zoneName(zone, time, fields.timeZoneName ?? style, calendar);
    if (type === 'fractionalSecond') return `${value}`.padStart(3, '0').slice(0, fields.fractionalSecondDigits);
    return style === '2-digit' ? `${value % 100}`.padStart(2, '0') : `${value}`;
  }
  return pattern.map((item) => (typeof item === 'string' ? { type: 'literal', value: item } : { type: item[0], value: write(item) }));
}

// V8 has a plain space here for CLDR's narrow one, though not in the parts.
const formatter = (settings) => (date) => joinParts(partsOf(date, settings)).replaceAll('\u202f', ' ');

class DateTimeFormat {
  #settings;
  #format;

  constructor(locales, given) {
    this.#settings = readSettings(locales, given, 'any', 'date');
  }

  get format() {
    return (this.#format ??= formatter(this.#settings));
  }

  formatToParts(date) {
    return partsOf(date, this.#settings);
  }

  formatRange() {
    throw unsupported('formatRange of Intl.DateTimeFormat');
  }

  formatRangeToParts() {
    throw unsupported('formatRangeToParts of Intl.DateTimeFormat');
  }

  resolvedOptions() {
    const { locale, zone, fields, dateStyle, timeStyle, pattern, hourCycle } = this.#settings;
    const styles = Object.fromEntries(pattern.filter(Array.isArray));
    const resolved = { locale, calendar: 'gregory', numberingSystem: 'latn', timeZone: zone.id };
    if (styles.hour) Object.assign(resolved, { hourCycle, hour12: hourCycle === 'h11' || hourCycle === 'h12' });
    const chosen = dateStyle || timeStyle ? { dateStyle, timeStyle } : fields;
    for (const [name, asked] of Object.entries(chosen)) {
      const style = name in DATE_FIELDS || name in TIME_FIELDS ? styles[name] : asked;
      if (style !== undefined) resolved[name] = style;
    }
    return resolved;
  }
}

module.exports = {
  DateTimeFormat: callable(publish(DateTimeFormat, accepts)),
  formatterFor: (locales, given, required, defaults) => formatter(readSettings(locales, given, required, defaults)),
};
