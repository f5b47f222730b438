// Language tags, and the choice of one for a class.
'use strict';
const { unsupported } = require('../bindings');

const TAG = new RegExp(
  '^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\\d{3}))?((?:-(?:[a-z\\d]{5,8}|\\d[a-z\\d]{3}))*)' +
  '((?:-[a-wyz\\d](?:-[a-z\\d]{2,8})+)*)(-x(?:-[a-z\\d]{1,8})+)?$');
const KEYWORDS = /^-u(?:-[a-z\d][a-z](?:-[a-z\d]{3,8})*)+$/;
const DEFAULT = { language: 'en', region: 'US', baseName: 'en-US', keywords: {}, privateUse: '' };

// Reports whether a code has been replaced by another. The commonest tags are spared the reading.
function renamed(language, region) {
  if (language === 'en' && (region === undefined || region === 'US')) return false;
  const { languages, regions } = require('./service').recorded('renamed');
  return languages.includes(language) || regions.includes(region);
}

function parseTag(tag) {
  const match = TAG.exec(tag.toLowerCase());
  if (match === null) throw new RangeError('Incorrect locale information provided');
  const [, language, lowerScript, lowerRegion, variants, extensions, privateUse = ''] = match;
  const script = lowerScript?.replace(/^./, (first) => first.toUpperCase());
  const region = lowerRegion?.toUpperCase();
  if (variants || renamed(language, region) || (extensions && !KEYWORDS.test(extensions))) throw unsupported(`The locale ${tag}`);
  const keywords = {};
  for (const [, key, value] of extensions.slice(2).matchAll(/-(..)((?:-[^-]{3,})*)/g)) keywords[key] ??= value.slice(1);
  return { language, script, region, baseName: [language, script, region].filter(Boolean).join('-'), keywords, privateUse };
}

function writeTag({ baseName, keywords, privateUse = '' }) {
  const pairs = Object.keys(keywords).sort().map((key) => `-${key}${['', 'true'].includes(keywords[key]) ? '' : `-${keywords[key]}`}`);
  return `${baseName}${pairs.length > 0 ? '-u' : ''}${pairs.join('')}${privateUse}`;
}

function getCanonicalLocales(locales = []) {
  if (locales === null) throw new TypeError('Incorrect locale information provided');
  const single = typeof locales === 'string' || locales[Symbol.toStringTag] === 'Intl.Locale';
  const tags = Array.from(single ? [locales] : locales, (tag) => {
    if (typeof tag !== 'string' && Object(tag) !== tag) throw new TypeError('Language ID should be string or object.');
    return writeTag(parseTag(`${tag}`));
  });
  return [...new Set(tags)];
}

// ICU would take the first that it knows, so passing over one to the next could give another answer.
// No language has a long code, such as "default" or "generic".
function chooseLocale(service, locales, accepts) {
  const tag = getCanonicalLocales(locales).find((each) => !/^(und|[a-z]{5,})\b/.test(each));
  if (tag === undefined) return DEFAULT;
  const locale = parseTag(tag);
  if (!accepts(locale)) throw unsupported(`The locale ${tag} for Intl.${service}`);
  return locale;
}

const isPlain = (locale, names) => names.includes(locale.baseName) && Object.keys(locale.keywords).length === 0;
const isAmerican = (locale) => isPlain(locale, ['en', 'en-US']);

module.exports = { chooseLocale, getCanonicalLocales, isAmerican, isPlain, parseTag, writeTag };
