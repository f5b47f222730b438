// What the classes of Intl have in common.
'use strict';
const native = require('native');
const { unsupported } = require('../bindings');
const { readJSON } = require('../internal/files');
const { getCanonicalLocales, parseTag } = require('./locales');

const records = new Map();

// Returns a table that extract-intl.js wrote.
function recorded(name) {
  if (!records.has(name)) records.set(name, readJSON(`${native.home}/facts/intl/${name}.json`));
  return records.get(name);
}

class Options {
  constructor(service, given = {}) {
    if (given === null) throw new TypeError(`Intl.${service} called on null or undefined`);
    this.service = service;
    this.given = given;
  }

  choice(name, allowed, fallback) {
    const value = this.given[name];
    if (value === undefined) return fallback;
    if (allowed.includes(`${value}`)) return `${value}`;
    throw new RangeError(`Value ${value} out of range for Intl.${this.service} options property ${name}`);
  }

  flag(name, fallback) {
    const value = this.given[name];
    return value === undefined ? fallback : Boolean(value);
  }

  integer(name, least, most, fallback) {
    const value = this.given[name];
    if (value === undefined) return fallback;
    if (value >= least && value <= most) return Math.floor(value);
    throw new RangeError(`${name} value is out of range.`);
  }
}

// Reads an option of which one value alone is supported.
function requireOption(options, name, only) {
  const value = `${options.given[name] ?? only}`;
  if (value !== only) throw unsupported(`The ${name} ${value}`);
  return value;
}

function publish(Class, accepts) {
  const supportedLocalesOf = (locales) => getCanonicalLocales(locales).filter((tag) => accepts(parseTag(tag)));
  Object.defineProperty(Class, 'supportedLocalesOf', { value: supportedLocalesOf, writable: true, configurable: true });
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: `Intl.${Class.name}`, configurable: true });
  return Class;
}

// The oldest classes can be called without new.
function callable(Class) {
  Class.prototype.constructor = new Proxy(Class, { apply: (target, self, args) => new Class(...args) });
  return Class.prototype.constructor;
}

const joinParts = (parts) => parts.map((part) => part.value).join('');

module.exports = { Options, callable, joinParts, publish, recorded, requireOption };
