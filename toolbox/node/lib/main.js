// The loader of this folder's modules. It returns what runs a command line, once Node's library has started.
(function (native) {
  'use strict';
  const HOME = '/usr/lib/nodejs';
  const modules = new Map();

  function resolve(name, from) {
    if (!name.startsWith('.')) return `vendor/${name}.js`;
    const parts = from.split('/').slice(0, -1);
    for (const part of name.split('/')) {
      if (part === '..') parts.pop();
      else if (part !== '.') parts.push(part);
    }
    return `${parts.join('/')}.js`;
  }

  function load(file) {
    let module = modules.get(file);
    if (module === undefined) {
      module = { exports: {} };
      const wrapper = native.compile(null, `${HOME}/${file}`, `node:internal/${file.slice(0, -3)}`, native.COMMONJS, 1);
      modules.set(file, module);
      wrapper(module.exports, (name) => requireFrom(name, file), module);
    }
    return module.exports;
  }

  // A name is native, node:ID for any module of Node's library, a relative path, or a bundled package.
  function requireFrom(name, from) {
    if (name === 'native') return native;
    if (name.startsWith('node:')) return native.requireBuiltin(name.slice('node:'.length));
    if (name === 'tr46') return load('vsh/internal/domains.js');
    return load(resolve(name, from));
  }

  native.home = HOME;
  return load('vsh/boot.js');
});
