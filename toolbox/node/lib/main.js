// The start of node: it loads this folder's modules on demand, sets the globals and runs the script.
(function (native) {
  'use strict';
  const loaded = new Map();

  function readOwn(path) {
    const fd = native.open(path, 'r');
    const bytes = new Uint8Array(native.fstat(fd)[8]);
    native.read(fd, bytes, -1);
    native.close(fd);
    return native.decode(bytes);
  }

  function load(name) {
    let module = loaded.get(name);
    if (!module) {
      loaded.set(name, module = { exports: {} });
      const source = `(function (module, load, native) {'use strict';${readOwn(`/usr/lib/node/${name}.js`)}})`;
      native.evaluate(source, `node:${name}`)(module, load, native);
    }
    return module.exports;
  }

  function defineLazily(name, get) {
    const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
    Object.defineProperty(globalThis, name, { get, set, configurable: true });
  }

  native.pair = (a, b) => [a, b];
  native.defineLazily = defineLazily;
  globalThis.global = globalThis;
  defineLazily('process', () => load('process'));
  defineLazily('console', () => load('console'));
  defineLazily('performance', () => load('perf_hooks').performance);
  for (const [module, names] of Object.entries({
    buffer: ['Buffer', 'atob', 'btoa'],
    url: ['URL', 'URLSearchParams'],
    util: ['TextEncoder', 'TextDecoder'],
    'internal/clone': ['structuredClone'],
    timers: ['setTimeout', 'setInterval', 'setImmediate', 'clearTimeout', 'clearInterval', 'clearImmediate', 'queueMicrotask'],
  })) {
    for (const name of names) defineLazily(name, () => load(module)[name]);
  }
  for (const [type, method] of [[String, 'localeCompare'], [Number, 'toLocaleString'], [BigInt, 'toLocaleString'],
    [Date, 'toLocaleString'], [Date, 'toLocaleDateString'], [Date, 'toLocaleTimeString']]) {
    const value = function (...args) { return load('internal/locale')[type.name][method].apply(this, args); };
    Object.defineProperty(type.prototype, method, { value, writable: true, configurable: true });
  }
  native.isLoaded = (name) => loaded.has(name);
  load('internal/loop').run(() => load('internal/command')());
});
