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
  let tertiary = 1;
  letters.forEach((unit, index) => {
    const previous = letters[index - 1] ?? '';
    if (accent(previous, unit) !== 0) tertiary = places.has(unit) || accent(unit, unit.normalize('NFKD').toUpperCase()) !== 0 ? 1 : 2;
    else if (variant(previous, unit) !== 0) tertiary++;
    if (!places.has(unit) || tertiary > 1 || contractions.includes(unit)) others[unit] = weigh(unit, tertiary);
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
    prepend: among(/[\p{Cf}\u0d4e\u{11000}-\u{11fff}]/u, (character) => joins(`${character}a`)),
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

write('collation', collation());
write('graphemes', graphemes());
write('renamed', renamed());
write('values', table(['calendar', 'collation', 'currency', 'numberingSystem', 'timeZone', 'unit'], Intl.supportedValuesOf));
