// Runs in the real Node, and writes out what its Intl answers, as the tables of lib/intl.
'use strict';
const fs = require('node:fs');

function write(name, value) {
  fs.mkdirSync('facts/intl', { recursive: true });
  fs.writeFileSync(`facts/intl/${name}.json`, JSON.stringify(value));
}

const range = (count) => Array.from({ length: count }, (_, index) => index);
const table = (keys, make) => Object.fromEntries(keys.map((key) => [key, make(key)]));
const CHARACTERS = [...range(0x20000), ...range(0x1000).map((low) => 0xe0000 + low)]
  .map((code) => String.fromCodePoint(code))
  .filter((character) => !/[\p{Cn}\p{Co}\p{Cs}]/u.test(character));

// Returns the last item of a sorted list that passes a test.
function lastWhere(list, passes) {
  let low = 0;
  for (let high = list.length; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (passes(list[middle])) low = middle;
    else high = middle;
  }
  return list[low];
}

// ICU does not show its weights, so they are worked out from comparisons. lib/intl/sort-key.js says what they mean.
function collation() {
  const [base, accent, cased, variant] = ['base', 'accent', 'case', 'variant'].map((sensitivity) => {
    return new Intl.Collator('en', { sensitivity }).compare;
  });
  const isContraction = (text) => text.length > 1 && !/^\P{M}+$|^\p{M}/u.test(text) && base(text, `${[...text][0]}\uffff`) > 0;
  const contractions = [...new Set(CHARACTERS.map((character) => character.normalize('NFD')))].filter(isContraction);
  contractions.push('l\u00b7', 'L\u00b7'); // Catalan's dot counts as an accent
  // A vowel of Thai or Lao that is written first sorts after its consonant, which these tables cannot say.
  const isSingle = (character) => character === character.normalize('NFD') && !/\p{Logical_Order_Exception}/u.test(character);
  const units = [...CHARACTERS.filter(isSingle), ...contractions].sort(variant);
  const ignored = units.filter((unit) => variant(unit, '') === 0);
  const marks = units.filter((unit) => base(unit, '') === 0 && variant(unit, '') !== 0);
  const letters = units.filter((unit) => base(unit, '') !== 0);

  // Of those that weigh the same, one of ASCII or else the first stands for all.
  const heads = [];
  for (const unit of letters) {
    if (heads.length === 0 || base(unit, `${heads.at(-1)}\uffff`) > 0) heads.push(unit);
    else if (/^[ -@[-~]$/.test(unit)) heads[heads.length - 1] = unit;
  }
  const places = new Map();
  let primaries = '';
  for (const head of heads) {
    places.set(head, primaries.length + 1);
    primaries += contractions.includes(head) ? '\0' : head;
  }
  const accents = marks.filter((mark, index) => index === 0 || accent(marks[index - 1], mark) !== 0);
  const secondary = (mark) => 2 * accents.findIndex((each) => accent(each, mark) === 0) + 2;

  function weigh(unit, tertiary) {
    const spelling = [];
    while (base(spelling.join(''), unit) < 0 && spelling.length < 20) {
      spelling.push(lastWhere(heads, (head) => base(`${spelling.join('')}\u034f${head}`, unit) <= 0));
    }
    const isUpper = Number(cased(spelling.join(''), unit) < 0);
    const elements = spelling.map((head) => [places.get(head), 1, tertiary, isUpper]);
    if (accent(spelling.join(''), unit) === 0) return elements;
    const marked = (mark) => spelling.toSpliced(1, 0, `\u034f${mark}`).join('');
    const nearest = lastWhere(accents, (mark) => accent(marked(mark), unit) <= 0);
    return elements.toSpliced(1, 0, [0, secondary(nearest) - accent(marked(nearest), unit), 1, 0]);
  }

  const others = table(marks, (mark) => [[0, secondary(mark), 1, 0]]);
  const STEP = 16; // leaves room for ligatures
  let tertiary = 1;
  letters.forEach((unit, index) => {
    const previous = letters[index - 1] ?? '';
    const isPlain = places.has(unit) || accent(unit, unit.normalize('NFKD').toUpperCase()) !== 0;
    if (accent(previous, unit) !== 0) tertiary = isPlain ? 1 : 1 + STEP;
    else if (variant(previous, unit) !== 0) tertiary += STEP;
    if (!places.has(unit) || tertiary > 1 || contractions.includes(unit)) others[unit] = weigh(unit, tertiary);
  });
  // A ligature weighs as its letters do, each a little heavier.
  let extra = 0;
  letters.forEach((unit, index) => {
    const spelt = unit.normalize('NFKD');
    const pieces = [...spelt];
    if (accent(letters[index - 1] ?? '', unit) !== 0) extra = 0;
    if (pieces.length === 1 || accent(spelt, unit) !== 0 || variant(spelt, unit) >= 0) return;
    if (!pieces.every((piece) => piece in others || places.has(piece))) return;
    if (variant(letters[index - 1], unit) !== 0) extra = Math.min(extra + 1, STEP - 1);
    const elements = pieces.flatMap((piece) => others[piece] ?? [[places.get(piece), 1, 1, 0]]);
    others[unit] = elements.map((element) => element.with(2, element[2] + extra));
  });
  const shifted = new Intl.Collator('en', { ignorePunctuation: true }).compare;
  const lastPunctuation = places.get(lastWhere(heads, (head) => shifted(head, '') === 0));
  return { primaries, others, contractions, ignored: ignored.join(''), lastPunctuation };
}

// Each class of character is the inside of a regular expression's brackets.
function graphemes() {
  const segmenter = new Intl.Segmenter();
  const joins = (text) => segmenter.segment(text).containing(0).segment === text;
  const among = (pattern, test) => CHARACTERS.filter((character) => pattern.test(character) && test(character));
  const trailing = among(/[\p{M}\p{Cf}\p{Lm}\p{Sk}\p{sc=Thai}\p{sc=Laoo}]/u, (character) => joins(`a${character}`));
  const classes = {
    control: among(/[\p{C}\p{Z}]/u, (character) => !joins(`${character}\u0301`)),
    prepend: among(/\p{Cf}|\u0d4e|[\u{11000}-\u{11fff}]/u, (character) => joins(`${character}a`)),
    trailing,
    extend: trailing.filter((character) => joins(`\u2764${character}\u200d\u2764`)),
    consonant: among(/(?=\p{Lo})[\u0900-\u1cff\ua800-\uabff\u{10a00}-\u{11fff}]/u, (letter) => joins(`\u0915\u094d${letter}\u094d\u0915`)),
    linker: trailing.filter((character) => joins(`\u0915${character}\u0915`)),
  };
  return table(Object.keys(classes), (name) => {
    const codes = new Set(classes[name].map((character) => character.codePointAt(0)));
    const escape = (code) => `\\u{${code.toString(16)}}`;
    const edge = (code) => (codes.has(code - 1) ? '' : `${escape(code)}-`) + (codes.has(code + 1) ? '' : escape(code));
    return [...codes].map(edge).join('');
  });
}

function renamed() {
  const letters = [...'abcdefghijklmnopqrstuvwxyz'];
  const longer = (codes) => codes.flatMap((code) => letters.map((letter) => code + letter));
  const changes = (tag) => Intl.getCanonicalLocales(tag)[0] !== tag;
  const pairs = longer(letters);
  const regions = [...pairs.map((pair) => pair.toUpperCase()), ...range(1000).map((code) => `${code}`.padStart(3, '0'))];
  return { languages: [...pairs, ...longer(pairs)].filter(changes), regions: regions.filter((region) => changes(`en-${region}`)) };
}

const WIDTHS = ['narrow', 'short', 'long'];
const valueOf = (parts, type) => parts.find((part) => part.type === type).value;

function currency(code) {
  const format = (options) => new Intl.NumberFormat('en', { style: 'currency', currency: code, ...options });
  const name = format({ currencyDisplay: 'name', maximumFractionDigits: 0 });
  return {
    ...table(['symbol', 'narrowSymbol'], (currencyDisplay) => valueOf(format({ currencyDisplay }).formatToParts(1), 'currency')),
    names: [1, 2].map((count) => valueOf(name.formatToParts(count), 'currency')),
    digits: format().resolvedOptions().maximumFractionDigits,
  };
}

// What follows one of a unit, and what follows more.
function units() {
  const simple = Intl.supportedValuesOf('unit');
  const rates = ['second', 'minute', 'hour', 'day', 'liter', 'gallon'].flatMap((per) => simple.map((unit) => `${unit}-per-${per}`));
  return table([...simple, ...rates], (unit) => table(WIDTHS, (unitDisplay) => {
    const { format } = new Intl.NumberFormat('en', { style: 'unit', unit, unitDisplay });
    return [1, 2].map((count) => format(count).slice(1));
  }));
}

function separators(locale, type, style) {
  const between = (count) => new Intl.ListFormat(locale, { type, style }).format(Array(count).fill('#')).split('#');
  const [, middle, end] = between(3);
  return { pair: between(2)[1], middle, end };
}

function relativeTimes(style) {
  const [always, auto] = ['always', 'auto'].map((numeric) => new Intl.RelativeTimeFormat('en', { style, numeric }));
  return table(['second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'], (unit) => {
    const around = (count) => always.format(count, unit).split(/\d/);
    const named = [-1, 0, 1].filter((count) => !/\d/.test(auto.format(count, unit)));
    return { words: table(named, (count) => auto.format(count, unit)), past: [-1, -2].map(around), future: [1, 2].map(around) };
  });
}

// Lists every choice of options, in the order that lib/intl/date-time-format.js counts in.
function choices(kinds) {
  const extend = (list, [name, styles]) => list.flatMap((choice) => [choice, ...styles.map((style) => ({ ...choice, [name]: style }))]);
  return Object.entries(kinds).reduce(extend, [{}]);
}

// Returns a function that gives each distinct value its place in a list.
function interning(list) {
  const places = new Map();
  return (value) => {
    const key = JSON.stringify(value);
    if (!places.has(key)) places.set(key, list.push(value) - 1);
    return places.get(key);
  };
}

const zoneNamer = (locale, timeZone, timeZoneName) => {
  const { format } = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName, year: 'numeric' });
  return (time) => format(time).replace(/^\d+,? /, '');
};

function calendar(locale) {
  const NUMERIC = ['numeric', '2-digit'];
  const STYLES = ['full', 'long', 'medium', 'short'];
  const CYCLES = ['usual', 'h11', 'h12', 'h23', 'h24'];
  const ZONE_STYLES = ['short', 'long', 'shortOffset', 'longOffset'];
  const SAMPLE = Date.UTC(2003, 1, 4, 5, 6, 7); // each field has one digit
  const NAMED_SAMPLES = {
    era: [Date.UTC(-5), SAMPLE],
    month: range(12).map((month) => Date.UTC(2003, month)),
    weekday: range(7).map((day) => Date.UTC(2003, 5, 1 + day)),
    dayPeriod: [SAMPLE, Date.UTC(2003, 1, 4, 17)],
  };
  const names = [];
  const patterns = [];
  const placeOfNames = interning(names);
  const placeOfPattern = interning(patterns);
  const create = (options) => new Intl.DateTimeFormat(locale, { timeZone: 'UTC', ...options });

  function pattern(options) {
    const format = create(options);
    return placeOfPattern(format.formatToParts(SAMPLE).map(({ type, value }) => {
      if (type === 'literal') return value;
      if (type === 'timeZoneName') return [type, value === 'UTC' ? 'short' : 'long'];
      if (/^\d+$/.test(value)) return [type, value.length === 2 ? '2-digit' : 'numeric'];
      const list = NAMED_SAMPLES[type].map((time) => valueOf(format.formatToParts(time), type));
      return [type, format.resolvedOptions()[type], placeOfNames(list)];
    }));
  }

  // The glue is what comes between a date and a time, or null if they are not simply joined.
  function date(options) {
    const write = (fields) => create(fields).format(SAMPLE);
    const [day, both] = [write(options), write({ ...options, hour: 'numeric', minute: 'numeric' })];
    const isJoined = both.startsWith(day) && both.endsWith(clock);
    return [pattern(options), pattern({ ...options, timeZoneName: 'short' }), isJoined ? both.slice(day.length, -clock.length) : null];
  }

  const clock = create({ hour: 'numeric', minute: 'numeric' }).format(SAMPLE);
  const inEachCycle = (kinds) => table(CYCLES, (cycle) => {
    return choices(kinds).map((options) => pattern({ ...options, hourCycle: cycle === 'usual' ? undefined : cycle }));
  });
  const cycleOf = (hour12) => create({ hour: 'numeric', hour12 }).resolvedOptions().hourCycle;
  const [short, long, ...zeroOffsets] = ZONE_STYLES.map((style) => zoneNamer(locale, 'UTC', style)(0));
  const time = { hour: NUMERIC, minute: NUMERIC, second: NUMERIC, fractionalSecondDigits: [3], timeZoneName: ZONE_STYLES };
  return {
    locale,
    dates: choices({ weekday: WIDTHS, era: WIDTHS, year: NUMERIC, month: [...NUMERIC, ...WIDTHS], day: NUMERIC }).map(date),
    times: inEachCycle({ weekday: WIDTHS, ...time }),
    styles: inEachCycle({ dateStyle: STYLES, timeStyle: STYLES }),
    cycles: { usual: cycleOf(), true: cycleOf(true), false: cycleOf(false) },
    universal: [short, long],
    zeroOffsets,
    minus: zoneNamer(locale, 'Etc/GMT+1', 'shortOffset')(0)['GMT'.length],
    names,
    patterns,
  };
}

// Node lists only one name of each zone. These are the others that are in common use.
const ZONE_ALIASES = `UTC GMT UCT Zulu Universal Etc/UTC Etc/GMT Etc/UCT Etc/Universal Etc/Zulu Etc/Greenwich CET EET MET WET EST MST HST
  EST5EDT CST6CDT MST7MDT PST8PDT PST CST IST JST BST GB NZ PRC ROK Japan Singapore Hongkong Israel Turkey Poland Portugal Iran Egypt
  US/Eastern US/Central US/Mountain US/Pacific US/Alaska US/Hawaii US/Arizona Canada/Atlantic Canada/Eastern Canada/Central
  Canada/Mountain Canada/Pacific Canada/Newfoundland Brazil/East Africa/Asmara America/Argentina/Buenos_Aires America/Argentina/Catamarca
  America/Argentina/Cordoba America/Argentina/Jujuy America/Argentina/Mendoza America/Atikokan America/Indiana/Indianapolis
  America/Kentucky/Louisville America/Montreal America/Nuuk Asia/Ho_Chi_Minh Asia/Istanbul Asia/Kathmandu Asia/Kolkata Asia/Yangon
  Atlantic/Faroe Australia/Canberra Europe/Kyiv Pacific/Chuuk Pacific/Kanton Pacific/Pohnpei`.split(/\s+/);
const FIXED_ZONES = [...range(13).map((hours) => `Etc/GMT+${hours}`), ...range(15).map((hours) => `Etc/GMT-${hours}`)];
const ZONES = Object.fromEntries([...Intl.supportedValuesOf('timeZone'), ...ZONE_ALIASES, ...FIXED_ZONES].map((timeZone) => {
  return [timeZone.toLowerCase(), new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone];
}));
const HALF_YEARS = range(120).map((index) => index * 365.2425 * 86400000 / 2);

function offsetsOf(zone) {
  return HALF_YEARS.map(zoneNamer('en', zone, 'longOffset')).map((name) => {
    const [hours = 0, minutes = 0, seconds = 0] = (name.match(/\d+/g) ?? []).map(Number);
    return (name.includes('-') ? -1 : 1) * (3600 * hours + 60 * minutes + seconds);
  });
}

// For each offset, lists spans of [first sample, last sample, short name, long name]. A name that is just the offset is null.
function zoneNames(locale, zone, offsets) {
  const namers = ['short', 'long'].map((style) => zoneNamer(locale, zone, style));
  const byOffset = {};
  offsets.forEach((offset, sample) => {
    const names = namers.map((namer) => namer(HALF_YEARS[sample])).map((name) => (/^GMT.\d/.test(name) ? null : name));
    const spans = (byOffset[offset] ??= []);
    if (spans.at(-1)?.slice(2).join() === names.join()) spans.at(-1)[1] = sample;
    else spans.push([sample, sample, ...names]);
  });
  return byOffset;
}

const offsets = table([...new Set(Object.values(ZONES))], offsetsOf);
for (const locale of ['en-US', 'en-GB', 'en-CA', 'sv-SE']) {
  write(`calendar-${locale}`, calendar(locale));
  write(`zone-names-${locale}`, table(Object.keys(offsets), (zone) => zoneNames(locale, zone, offsets[zone])));
}
write('zones', ZONES);
write('currencies', table(Intl.supportedValuesOf('currency'), currency));
write('units', units());
write('lists', table(['en-US', 'en-GB', 'en-CA'], (locale) => {
  return table(['conjunction', 'disjunction', 'unit'], (type) => table(WIDTHS, (style) => separators(locale, type, style)));
}));
write('relative-times', table(WIDTHS, relativeTimes));
write('collation', collation());
write('graphemes', graphemes());
write('renamed', renamed());
write('values', table(['calendar', 'collation', 'currency', 'numberingSystem', 'timeZone', 'unit'], Intl.supportedValuesOf));
