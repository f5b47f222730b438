'use strict';
const native = require('native');
const { facts, node } = require('../bindings');
const { readText } = require('../internal/files');

const fileOf = (id) => `${native.home}/lib/${id}.js`;

// These are run in place of the library's modules.
const replacements = {
  '__proto__': null,
  'inspector': (exports) => Object.assign(exports, require('../internal/inspector')),
  'internal/deps/amaro/dist/index': (exports) => Object.assign(exports, { transformSync: require('../internal/typescript') }),
};

const sources = {};
for (const id of facts.ids) Object.defineProperty(sources, id, { get: () => readText(fileOf(id)), enumerable: true });

module.exports = {
  builtinIds: [...new Set([...facts.ids, ...Object.keys(replacements)])],
  config: JSON.stringify(facts.config),
  natives: sources,
  compileFunction: (id) => replacements[id] ?? native.compile(null, fileOf(id), `node:${id}`, native.BUILTIN, 1),
  hasCachedBuiltins: () => true,
  setInternalLoaders(internalBinding, requireBuiltin) {
    node.internalBinding = internalBinding;
    native.requireBuiltin = requireBuiltin;
  },
};
