// Compiling users' code, and the import() within it.
'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { arrowAt, pathOf, remember } = require('./sources');
const { placeOf } = require('./stack');

const { privateSymbols } = binding('util');
const CONTEXT = privateSymbols.contextify_context_private_symbol;
const importers = new Map(); // what the library knows each script by, under its name
const library = { import: undefined };

// Has an error show its place when it is printed.
function pointAt(error, place = placeOf(error)) {
  if (place) error[privateSymbols.arrow_message_private_symbol] ??= arrowAt(place);
  return error;
}

// Puts an error's place in front of its stack.
function decorate(error) {
  const arrow = pointAt(error)[privateSymbols.arrow_message_private_symbol];
  if (arrow && !error[privateSymbols.decorated_private_symbol]) error.stack = `${arrow}\n${error.stack}`;
  error[privateSymbols.decorated_private_symbol] = true;
  return error;
}

// The options are the first line's number, a contextified object, and the symbol by which import() knows the code.
function compile(source, name, kind, { line = 1, sandbox, id } = {}) {
  remember(name, source);
  if (id !== undefined) importers.set(name, id);
  const path = line === 1 && kind !== native.SCRIPT ? pathOf(name) : null;
  return native.compile(source, path, name, kind, line, sandbox?.[CONTEXT]);
}

// Returns the addresses that a source's last comments give.
function magicComments(source) {
  const find = (key) => {
    const start = source.lastIndexOf(`//# ${key}=`);
    return start < 0 ? undefined : /^[^\s'"`]+(?=[ \t]*$)/m.exec(source.slice(start + key.length + '//# ='.length).split('\n', 1)[0])?.[0];
  };
  const isWanted = require('node:internal/source_map/source_map_cache').getSourceMapsSupport().enabled;
  return isWanted ? { sourceMapURL: find('sourceMappingURL'), sourceURL: find('sourceURL') } : {};
}

native.hooks.import = (referrer, specifier, attributes, { resolve, reject }) => {
  const name = /^eval at <anonymous> \((.*)\), <anonymous>$/.exec(referrer)?.[1] ?? referrer;
  const id = importers.get(name) ?? binding('symbols').vm_dynamic_import_no_callback;
  library.import(id, specifier, attributes ?? { __proto__: null }, name).then(resolve, reject);
};

module.exports = { CONTEXT, compile, decorate, library, magicComments, pointAt };
