'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { compile, library, magicComments, pointAt } = require('../internal/compile');
const { coded } = require('../internal/errors');
const { toBuffer } = require('../internal/memory');

const { kUninstantiated, kErrored } = binding('module_wrap');
const { privateSymbols, constants } = binding('util');
const IMPORTER = privateSymbols.host_defined_option_symbol;
const IMPORT_STATEMENT = /\b(?:im|ex)port\b([^'";]*)\bfrom\s*['"](.*?)['"]/g;
let initializeImportMeta;

function throwIfPromiseRejected(promise) {
  const [state, reason] = native.promiseDetails(promise);
  if (state !== constants.kRejected) return;
  native.markHandled(promise);
  throw reason;
}

function requireAsyncModule(...names) {
  return new (require('node:internal/errors').codes.ERR_REQUIRE_ASYNC_MODULE)(...names);
}

class ModuleWrap {
  #handle;
  #source = ''; // until it is instantiated
  #requests = [];
  #linked;

  // A synthetic module has a list of its exports in place of a source, and then the function that sets them.
  constructor(url, sandbox, source, lineOffset, columnOffset, id) {
    this.url = url;
    this[IMPORTER] = typeof id === 'symbol' ? id : Symbol(url);
    if (Array.isArray(source)) {
      this.#handle = native.syntheticModule(url, source, () => lineOffset.call(this));
      this.#linked = [];
      return;
    }
    try {
      this.#handle = compile(source, url, native.MODULE, { line: lineOffset + 1, sandbox, id: this[IMPORTER] });
    } catch (error) {
      throw pointAt(error);
    }
    this.#source = source;
    this.#requests = native.moduleRequests(this.#handle).map(([specifier, attributes]) => {
      return { specifier, attributes: { __proto__: null, ...attributes } };
    });
    Object.assign(this, magicComments(source));
  }

  getModuleRequests() {
    return this.#requests;
  }

  link(modules) {
    this.#linked = Array.from(modules);
    this.#linked.forEach((module, i) => native.linkModule(this.#handle, i, module.#handle));
  }

  // Returns this module and those that it leads to, as far as they pass the test.
  #graph(isWanted) {
    const found = new Set([this]);
    for (const module of found) {
      if (module.#linked === undefined && module.#requests.length > 0) {
        throw coded('ERR_VM_MODULE_LINK_FAILURE', `request for '${module.#requests[0].specifier}' is not yet fulfilled`);
      }
      for (const next of module.#linked ?? []) if (isWanted(next)) found.add(next);
    }
    return [...found];
  }

  // The engine names only the export. The library's advice needs the import too.
  static #explain(error, modules) {
    const name = /does not provide an export named '(.*)'$/.exec(error.message)?.[1];
    if (name === undefined) return error;
    for (const module of modules.reverse()) {
      for (const { 0: statement, 1: names, 2: specifier, index } of module.#source.matchAll(IMPORT_STATEMENT)) {
        const words = names.match(/[\w$]+/g) ?? [];
        const isDefault = name === 'default' && /^\s*[\w$]/.test(names) && statement.startsWith('import');
        if (!words.includes(name) && !isDefault) continue;
        const target = module.#linked[module.#requests.findIndex((request) => request.specifier === specifier)];
        if (target === undefined || native.hasExport(target.#handle, name)) continue;
        error.message = `The requested module '${specifier}' does not provide an export named '${name}'`;
        return pointAt(error, [module.url, module.#source.slice(0, index).split('\n').length, 1]);
      }
    }
    error.message = `A requested module has no export named '${name}'`;
    return error;
  }

  instantiate() {
    if (this.getStatus() !== kUninstantiated) return;
    const fresh = this.#graph((module) => module.getStatus() === kUninstantiated);
    try {
      native.instantiateModule(this.#handle);
    } catch (error) {
      throw ModuleWrap.#explain(error, fresh);
    }
    for (const module of fresh) {
      if (module.#source.includes('import.meta')) initializeImportMeta(module[IMPORTER], native.moduleMeta(module.#handle), module);
      module.#source = '';
    }
  }

  instantiateSync() {
    this.instantiate();
    return this.isGraphAsync();
  }

  evaluate() {
    return native.evaluateModule(this.#handle);
  }

  evaluateSync(...names) {
    throwIfPromiseRejected(this.evaluate());
    if (this.isGraphAsync()) throw requireAsyncModule(...names);
    return this.getNamespace();
  }

  getNamespaceSync(...names) {
    if (this.getStatus() === kErrored) throw this.getError();
    if (this.isGraphAsync()) throw requireAsyncModule(...names);
    return this.getNamespace();
  }

  setExport(name, value) {
    if (!native.setExport(this.#handle, name, value)) throw new ReferenceError(`Export '${name}' is not defined in module`);
  }

  getNamespace() { return native.moduleNamespace(this.#handle); }
  getStatus() { return native.moduleStatus(this.#handle); }
  getError() { return native.moduleError(this.#handle); }
  hasTopLevelAwait() { return native.moduleAwaits(this.#handle); }
  isGraphAsync() { return this.#graph(() => true).some((module) => module.hasTopLevelAwait()); }
  hasAsyncGraph() { return this.isGraphAsync(); }
  createCachedData() { return toBuffer(new Uint8Array(0)); }
}

// Returns a module's namespace with __esModule added, by which compiled importers know its default export.
function createRequiredModuleFacade(original) {
  const source = "export * from 'original'; export { default } from 'original'; export const __esModule = true;";
  const facade = new ModuleWrap('node:internal/required_module_facade', undefined, source, 0, 0);
  facade.link(facade.getModuleRequests().map(() => original));
  facade.instantiate();
  facade.evaluate();
  return facade.getNamespace();
}

module.exports = {
  ModuleWrap,
  createRequiredModuleFacade,
  throwIfPromiseRejected,
  setImportModuleDynamicallyCallback(callback) {
    library.import = callback;
  },
  setInitializeImportMetaObjectCallback(callback) {
    initializeImportMeta = callback;
  },
};
