// Graphemes and words, by the rules of UAX 29.
'use strict';
const { unsupported } = require('../bindings');
const { chooseLocale } = require('./locales');
const { Options, publish, recorded } = require('./service');

const { raw } = String;
const PICTURE = raw`\p{Extended_Pictographic}`;
const HALF_FLAG = raw`\p{Regional_Indicator}`;
const SYLLABLES = raw`\uac00-\ud7a3`;
const NUMBER_SIGNS = raw`\u0600-\u0605\u06dd\u0890\u0891\u08e2`;
const EXTRA = raw`(?:(?![\u200b${NUMBER_SIGNS}])[\p{M}\p{Cf}\p{Emoji_Modifier}])`;
const JOINER = raw`[\p{Pc}\u202f]`;
// ICU finds the words of these scripts with dictionaries.
const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tale}\p{sc=Talu}\p{sc=Lana}]/u;
// ICU judges a word by the last rule that matched, so these do not count.
const UNLIKE_WORDS = new RegExp(raw`(?:^${JOINER}|(?:${JOINER}|[${SYLLABLES}])${EXTRA}+|\u200d${PICTURE}${EXTRA}*)$`, 'u');
const patterns = {};

function graphemePattern() {
  const { control, prepend, trailing, extend, consonant, linker } = recorded('graphemes');
  const lead = raw`[\u1100-\u115f\ua960-\ua97c]`;
  const vowel = raw`[\u1160-\u11a7\ud7b0-\ud7c6]`;
  const tail = raw`[\u11a8-\u11ff\ud7cb-\ud7fb]`;
  const open = Array.from({ length: 399 }, (_, index) => String.fromCharCode(0xac00 + 28 * index)).join('');
  const hangul = raw`${lead}*(?:[${open}]${vowel}*|${vowel}+|[${SYLLABLES}])${tail}*|${lead}+|${tail}+`;
  const emoji = raw`${PICTURE}(?:[${extend}]*\u200d${PICTURE})*`;
  const inside = raw`(?:(?!\u200c)[${extend}\u200d])*`;
  const conjunct = `[${consonant}](?:${inside}[${linker}]${inside}[${consonant}])+`;
  const core = `${hangul}|${HALF_FLAG}{2}|${emoji}|${conjunct}|[^${control}]`;
  return new RegExp(raw`\r\n|[${control}]|[${prepend}]*(?:${core})[${trailing}]*`, 'uy');
}

function wordPattern() {
  const extra = `${EXTRA}*`;
  const letter = raw`(?:(?![\p{M}${SYLLABLES}])\p{Alphabetic}${extra})`;
  const digit = raw`(?:[\p{Nd}\u066b${NUMBER_SIGNS}]${extra})`;
  const letters = raw`${letter}(?:[.:'\u00b7\u2018\u2019\u2024\u2027]${extra}(?=${letter}))?`;
  const digits = raw`${digit}(?:[.,;'\u2018\u2019\u2024\u2044\u066c]${extra}(?=${digit}))?`;
  const word = raw`(?:${letters}|${digits}|${JOINER}${extra})+|[${SYLLABLES}]+${extra}`;
  const other = raw`(?:[ \u1680\u2000-\u2006\u2008-\u200a\u205f\u3000]+|${HALF_FLAG}${extra}${HALF_FLAG}|[^])${extra}`;
  return new RegExp(raw`\r\n|[\n-\r\x85\u2028\u2029]|(?:(${word})|${other})(?:(?<=\u200d)${PICTURE}${extra})*`, 'uy');
}

function segmentAt(input, index, granularity) {
  if (granularity === 'word') {
    const pattern = (patterns.word ??= wordPattern());
    pattern.lastIndex = index;
    const [segment, word] = pattern.exec(input);
    return { segment, index, input, isWordLike: word !== undefined && !UNLIKE_WORDS.test(segment) };
  }
  // Nothing before the combining accents joins its neighbour, but for the ends of lines.
  const code = input.charCodeAt(index);
  if (code < 0x300 && code !== 13 && !(input.charCodeAt(index + 1) >= 0x300)) return { segment: input[index], index, input };
  const pattern = (patterns.grapheme ??= graphemePattern());
  pattern.lastIndex = index;
  return { segment: pattern.exec(input)[0], index, input };
}

class Segments {
  #input;
  #granularity;

  constructor(input, granularity) {
    this.#input = input;
    this.#granularity = granularity;
  }

  *[Symbol.iterator]() {
    for (let index = 0; index < this.#input.length;) {
      const found = segmentAt(this.#input, index, this.#granularity);
      index += found.segment.length;
      yield found;
    }
  }

  containing(position) {
    const wanted = Math.trunc(position) || 0;
    return this[Symbol.iterator]().find(({ index, segment }) => index <= wanted && wanted < index + segment.length);
  }
}

const accepts = ({ keywords }) => Object.keys(keywords).length === 0;

class Segmenter {
  #settings;

  constructor(locales, given) {
    const locale = chooseLocale('Segmenter', locales, accepts).baseName;
    const granularity = new Options('Segmenter', given).choice('granularity', ['grapheme', 'word', 'sentence'], 'grapheme');
    if (granularity === 'sentence') throw unsupported('The granularity sentence of Intl.Segmenter');
    this.#settings = { locale, granularity };
  }

  segment(text) {
    const { granularity } = this.#settings;
    if (granularity === 'word' && UNSPACED.test(text)) throw unsupported('Finding words in a script that has no spaces');
    return new Segments(`${text}`, granularity);
  }

  resolvedOptions() {
    return { ...this.#settings };
  }
}

module.exports = { Segmenter: publish(Segmenter, accepts) };
