'use strict';
const native = require('native');
const { facts, node } = require('../bindings');
const { readText } = require('../internal/files');

const TYPE_STRIPPER = 'internal/deps/amaro/dist/index';
const fileOf = (id) => `${native.home}/lib/${id}.js`;

function useOwnTypeStripper(exports) {
  exports.transformSync = require('../internal/typescript');
}

module.exports = {
  builtinIds: [...facts.ids, TYPE_STRIPPER],
  config: JSON.stringify(facts.config),
  natives: Object.defineProperties({}, Object.fromEntries(facts.ids.map((id) => [id, { get: () => readText(fileOf(id)), enumerable: true }]))),
  compileFunction: (id) => (id === TYPE_STRIPPER ? useOwnTypeStripper : native.compile(null, fileOf(id), `node:${id}`, native.BUILTIN, 1)),
  hasCachedBuiltins: () => true,
  setInternalLoaders(internalBinding, requireBuiltin) {
    node.internalBinding = internalBinding;
    native.requireBuiltin = requireBuiltin;
  },
};
