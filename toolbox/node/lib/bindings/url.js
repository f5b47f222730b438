// URLs are parsed by whatwg-url, except for the plain ones, of which the module loader makes thousands.
'use strict';
const { binding } = require('../bindings');
const { coded } = require('../internal/errors');

const { urlComponents } = binding('url');
const OMITTED = 0xffffffff;
const SCHEME_TYPES = { __proto__: null, 'http:': 0, 'https:': 2, 'ws:': 3, 'ftp:': 4, 'wss:': 5, 'file:': 6 };
const NOT_SPECIAL = 1;
const PLAIN_URL = /^(?:file:\/\/|https?:\/\/(?:[a-z][a-z0-9]*(?:-[a-z0-9]+)*\.)*[a-z][a-z0-9]*(?:-[a-z0-9]+)*)\/[\w./@+~=,-]*$/;
const PLAIN_PATH = /^(?!\/\/)[\w./@+~=,-]+$/;
const BUILTIN_URL = /^node:[a-z_][\w/]*$/;

let library;
const whatwg = () => (library ??= require('url'));

function withoutDots(path) {
  if (!path.includes('/.')) return path;
  const kept = [];
  const segments = path.split('/').slice(1);
  for (const segment of segments) {
    if (segment === '..') kept.pop();
    else if (segment !== '.') kept.push(segment);
  }
  if (/^\.\.?$/.test(segments.at(-1))) kept.push('');
  return `/${kept.join('/')}`;
}

// Returns undefined unless the URL needs no escaping and no other change than of its dots.
function parsePlain(input, base) {
  if (BUILTIN_URL.test(input)) return input;
  if (base !== undefined && !PLAIN_URL.test(base)) return undefined;
  const isAbsolute = PLAIN_URL.test(input);
  if (!isAbsolute && (base === undefined || !PLAIN_PATH.test(input))) return undefined;
  const whole = isAbsolute ? input : base;
  const pathStart = whole.indexOf('/', whole.indexOf('//') + 2);
  let path = whole.slice(pathStart);
  if (!isAbsolute) path = input.startsWith('/') ? input : withoutDots(path).replace(/[^/]*$/, '') + input;
  return whole.slice(0, pathStart) + withoutDots(path);
}

function parseFully(input, base) {
  const baseURL = base === undefined ? undefined : whatwg().basicURLParse(base.toWellFormed());
  return baseURL === null ? null : whatwg().basicURLParse(input.toWellFormed(), { baseURL });
}

function normalize(input, base) {
  const plain = parsePlain(input, base);
  if (plain !== undefined) return plain;
  if (base === undefined && !input.includes(':')) return undefined;
  const record = parseFully(input, base);
  return record === null ? undefined : whatwg().serializeURL(record);
}

const positionOr = (position, otherwise) => (position < 0 ? otherwise : position);

// Tells the library where the parts of a normalized URL lie, in the terms of its parser, Ada.
function describe(href) {
  const protocolEnd = href.indexOf(':') + 1;
  const hashStart = positionOr(href.indexOf('#'), OMITTED);
  const searchStart = positionOr(href.slice(0, hashStart).indexOf('?'), OMITTED);
  const pathEnd = Math.min(searchStart, hashStart, href.length);
  let [usernameEnd, hostStart, hostEnd, port, pathStart] = [protocolEnd, protocolEnd, protocolEnd, OMITTED, protocolEnd];
  if (href.startsWith('//', protocolEnd)) {
    const start = protocolEnd + '//'.length;
    pathStart = Math.min(positionOr(href.indexOf('/', start), pathEnd), pathEnd);
    const authority = href.slice(start, pathStart);
    const credentials = authority.slice(0, Math.max(authority.indexOf('@'), 0));
    const portText = /:\d+$/.exec(authority)?.[0] ?? '';
    hostStart = start + credentials.length;
    usernameEnd = start + positionOr(credentials.indexOf(':'), credentials.length);
    hostEnd = pathStart - portText.length;
    if (portText) port = Number(portText.slice(1));
  } else if (href.startsWith('/.//', protocolEnd)) {
    pathStart += '/.'.length;
  }
  const type = SCHEME_TYPES[href.slice(0, protocolEnd)] ?? NOT_SPECIAL;
  urlComponents.set([protocolEnd, usernameEnd, hostStart, hostEnd, port, pathStart, searchStart, hashStart, type]);
  return href;
}

function parse(input, base, shouldThrow) {
  const href = normalize(input, base);
  if (href !== undefined) return describe(href);
  if (!shouldThrow) return undefined;
  throw Object.assign(coded('ERR_INVALID_URL', 'Invalid URL', TypeError), base === undefined ? { input } : { input, base });
}

function pathToFileURL(path, isWindows, host) {
  const special = isWindows ? /[%\t\n\r?#[\]^|~ "]/g : /[%\t\n\r?#[\]^|~ "\\]/g;
  const escaped = path.replace(special, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
  return parse(`file://${host ?? ''}${/^[/\\]/.test(escaped) ? '' : '/'}${escaped}`, undefined, true);
}

const reparse = (url, value, stateOverride) => whatwg().basicURLParse(value, { url, stateOverride });
const hasAuthority = (url) => !whatwg().cannotHaveAUsernamePasswordPort(url);

function setEnding(url, part, mark, value) {
  url[part] = value === '' ? null : '';
  if (value !== '') reparse(url, value.startsWith(mark) ? value.slice(1) : value, part);
}

// In the order of the library's actions.
const setters = [
  (url, value) => reparse(url, `${value}:`, 'scheme start'),
  (url, value) => whatwg().hasAnOpaquePath(url) || reparse(url, value, 'host'),
  (url, value) => whatwg().hasAnOpaquePath(url) || reparse(url, value, 'hostname'),
  (url, value) => hasAuthority(url) && (value === '' ? (url.port = null) : reparse(url, value, 'port')),
  (url, value) => hasAuthority(url) && whatwg().setTheUsername(url, value),
  (url, value) => hasAuthority(url) && whatwg().setThePassword(url, value),
  (url, value) => whatwg().hasAnOpaquePath(url) || reparse(Object.assign(url, { path: [] }), value, 'path start'),
  (url, value) => setEnding(url, 'query', '?', value),
  (url, value) => setEnding(url, 'fragment', '#', value),
];

function update(href, action, value) {
  if (action === setters.length) return parse(value, undefined, false) ?? false;
  const url = parseFully(href);
  setters[action](url, value.toWellFormed());
  return describe(whatwg().serializeURL(url));
}

function format(href, withFragment, inUnicode, withSearch, withAuthority) {
  const url = parseFully(href);
  if (!withFragment) url.fragment = null;
  if (!withSearch) url.query = null;
  if (!withAuthority) Object.assign(url, { username: '', password: '' });
  if (inUnicode && typeof url.host === 'string') url.host = require('../internal/domains').toUnicode(url.host);
  return whatwg().serializeURL(url);
}

function domainToASCII(domain) {
  const url = domain === '' ? null : parseFully(`ws://${domain}`);
  return url === null ? '' : whatwg().serializeHost(url.host);
}

function getOrigin(input) {
  const url = parseFully(input);
  return url === null ? undefined : whatwg().serializeURLOrigin(url);
}

module.exports = {
  domainToASCII,
  format,
  getOrigin,
  parse,
  pathToFileURL,
  update,
  canParse: (input, base) => normalize(input, base) !== undefined,
  domainToUnicode: (domain) => require('../internal/domains').toUnicode(domainToASCII(domain)),
};
