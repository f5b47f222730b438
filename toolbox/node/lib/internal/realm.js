// Makes the built-in objects of a new context look as V8's do.
'use strict';
const native = require('native');
const lingering = require('./lingering');
require('./stack');

const NOT_IN_V8 = ['InternalError', 'DOMException', 'atob', 'btoa', 'performance', 'queueMicrotask'];

function define(object, name, value) {
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}

function defineLazily(object, name, make) {
  function get() {
    const value = make();
    define(object, name, value);
    return value;
  }
  function set(value) {
    define(object, name, value);
  }
  Object.defineProperty(object, name, { get, set, configurable: true });
}

function lastMatch() {
  const [pattern, text, index] = native.lastMatch();
  if (pattern === undefined) return Object.assign([''], { index: 0, input: '' });
  const again = new RegExp(pattern, `${pattern.flags.replace(/[gy]/g, '')}y`);
  again.lastIndex = index;
  return again.exec(text);
}

function addMatchProperties(constructor) {
  const add = (names, read) => {
    const get = () => read(lastMatch()) ?? '';
    for (const name of names) Object.defineProperty(constructor, name, { get, set() {}, configurable: true });
  };
  add(['input', '$_'], (match) => match.input);
  add(['lastMatch', '$&'], (match) => match[0]);
  add(['lastParen', '$+'], (match) => match.slice(1).at(-1));
  add(['leftContext', '$`'], (match) => match.input.slice(0, match.index));
  add(['rightContext', "$'"], (match) => match.input.slice(match.index + match[0].length));
  for (let group = 1; group <= 9; group++) add([`$${group}`], (match) => match[group]);
}

function addLocaleMethods(global) {
  const methods = {
    String: ['localeCompare'],
    Number: ['toLocaleString'],
    BigInt: ['toLocaleString'],
    Date: ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'],
  };
  for (const [type, names] of Object.entries(methods)) {
    for (const name of names) {
      let method;
      const named = {
        [name](...args) {
          method ??= require('../intl/methods')[type][name];
          return method.apply(this, args);
        },
      };
      define(global[type].prototype, name, named[name]);
    }
  }
}

function zoneNameAt(date) {
  const zone = require('./process').variables.TZ;
  if (!zone || /^(Etc\/)?UTC$/.test(zone)) return 'Coordinated Universal Time';
  try {
    return new (require('../intl/intl').DateTimeFormat)('en-US', { timeZoneName: 'long' }).formatToParts(date).at(-1).value;
  } catch {
    return undefined; // the name is a comment, which the standard lets be left out
  }
}

function addZoneNames(prototype) {
  for (const name of ['toString', 'toTimeString']) {
    const plain = prototype[name];
    const named = {
      [name]() {
        const text = plain.call(this);
        const zoneName = text.includes('GMT') ? zoneNameAt(this) : undefined;
        return zoneName ? `${text} (${zoneName})` : text;
      },
    };
    define(prototype, name, named[name]);
  }
}

function prepareRealm(global) {
  for (const name of NOT_IN_V8) delete global[name];
  delete global.Error.prototype.stack;
  delete global.Error.prepareStackTrace;
  Object.defineProperty(global.Error, 'stackTraceLimit', { value: 10, writable: true, enumerable: true, configurable: true });
  addLocaleMethods(global);
  addZoneNames(global.Date.prototype);
  lingering.install(global);
  define(global.Atomics, 'waitAsync', require('./waiting'));
  if (global !== globalThis) finishRealm(global);
}

// The library copies the properties of RegExp as it starts, so in the first context these come after that.
function finishRealm(global) {
  addMatchProperties(global.RegExp);
  defineLazily(global, 'Intl', () => require('../intl/intl'));
  defineLazily(global, 'WebAssembly', () => require('polywasm').WebAssembly);
}

module.exports = { defineLazily, finishRealm, prepareRealm };
