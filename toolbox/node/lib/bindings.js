// What Node's library calls its C++ for. A binding starts as the data of the real one, with functions that all fail,
// and the file of its name in the folder bindings then supplies those that vsh has.
'use strict';
const native = require('native');
const { exists, readJSON } = require('./internal/files');

const bindings = new Map();

function unsupported(what) {
  const error = new Error(`${what} is not supported in vsh; its operator can run the host's own node with --host-command`);
  error.code = 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM';
  return error;
}

function revive(data, path) {
  if (typeof data !== 'object' || data === null || Array.isArray(data)) return data;
  const name = path.at(-1);
  switch (data.$) {
    case undefined:
      for (const key of Object.keys(data)) data[key] = revive(data[key], [...path, key]);
      return Object.setPrototypeOf(data, null);
    case 'function':
      return function () {
        throw unsupported(`${name} of Node's ${path[0]}`);
      };
    case 'symbol':
      return path.includes('privateSymbols') ? native.privateSymbol(name) : Symbol(name);
    case 'Infinity':
      return Infinity;
    default:
      return new globalThis[data.$](data.length);
  }
}

function binding(name) {
  let found = bindings.get(name);
  if (found !== undefined) return found;
  const data = `${native.home}/facts/bindings/${name}.json`;
  if (!exists(data)) throw unsupported(`Node's ${name}`);
  found = revive(readJSON(data), [name]);
  bindings.set(name, found);
  if (exists(`${native.home}/vsh/bindings/${name}.js`)) Object.assign(found, require(`./bindings/${name}`));
  return found;
}

module.exports = {
  binding,
  unsupported,
  facts: readJSON(`${native.home}/facts/node.json`),
  // What the library hands over as it starts.
  node: { perContext: {}, internalBinding: undefined },
};
