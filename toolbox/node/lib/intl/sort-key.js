// Sort keys for any text, from the weights that extract-intl.js recorded.
'use strict';
const { unsupported } = require('../bindings');
const { recorded } = require('./service');

const { primaries, others, contractions, ignored, lastPunctuation } = recorded('collation');
const UNIT = new RegExp(`${contractions.join('|')}|[^]`, 'gu');
const ZERO = primaries.indexOf('0') + 1;
const COMMON = 1;
const known = new Map();

// An element is [primary, secondary, tertiary, isUpper]. A primary is a place in the string primaries, and 0 for an accent.
function lookUp(unit) {
  if (Object.hasOwn(others, unit)) return others[unit];
  if (ignored.includes(unit)) return [];
  const place = unit.isWellFormed() ? primaries.indexOf(unit) : -1;
  if (place < 0) throw unsupported(`Sorting U+${unit.codePointAt(0).toString(16).toUpperCase()} by locale`);
  return [[place + 1, COMMON, COMMON, 0]];
}

function elementsOf(unit) {
  if (!known.has(unit)) known.set(unit, lookUp(unit));
  return known.get(unit);
}

const plain = (primary) => [primary, COMMON, COMMON, 0];

function numberElements(digits) {
  const values = [...digits].map((digit) => elementsOf(digit)[0][0]);
  while (values.length > 1 && values[0] === ZERO) values.shift();
  return [ZERO, lastPunctuation + values.length, ...values].map(plain);
}

function textElements(text, numeric) {
  const pieces = numeric ? text.split(/(\p{Nd}+)/u) : [text];
  return pieces.flatMap((piece, index) => (index % 2 ? numberElements(piece) : (piece.match(UNIT) ?? []).flatMap(elementsOf)));
}

// An accent goes with the punctuation that it is on.
function withoutPunctuation(elements) {
  let dropping = false;
  return elements.filter(([primary]) => {
    if (primary !== 0) dropping = primary <= lastPunctuation;
    return !dropping;
  });
}

function sortKey(text, { numeric, ignorePunctuation, sensitivity, caseFirst }) {
  const all = textElements(text.normalize('NFD'), numeric);
  const elements = ignorePunctuation ? withoutPunctuation(all) : all;
  const letters = elements.filter(([primary]) => primary !== 0);
  const caseWeight = ([, , , isUpper]) => (Boolean(isUpper) === (caseFirst === 'upper') ? 1 : 2);
  const variantWeight = (element) => element[2] + (caseFirst === 'false' ? 0 : caseWeight(element) << 12);
  const level = (list, weigh) => list.map((element) => String.fromCharCode(weigh(element))).join('');
  const levels = [letters.map(([primary]) => String.fromCharCode(1 + (primary >> 15), primary & 0x7fff)).join('')];
  if (sensitivity === 'accent' || sensitivity === 'variant') levels.push(level(elements, (element) => element[1]));
  if (sensitivity === 'case') levels.push(level(letters, caseWeight));
  if (sensitivity === 'variant') levels.push(level(elements, variantWeight));
  return levels.join('\0');
}

module.exports = { sortKey };
