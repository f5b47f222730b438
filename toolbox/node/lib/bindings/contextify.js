'use strict';
const native = require('native');
const { binding, unsupported } = require('../bindings');
const { CONTEXT, compile, decorate, magicComments } = require('../internal/compile');
const { coded } = require('../internal/errors');
const { collectGarbage } = require('../internal/lingering');
const { toBuffer } = require('../internal/memory');
const { prepareRealm } = require('../internal/realm');
const { sourceLine } = require('../internal/sources');
const { placeOf } = require('../internal/stack');

const symbols = binding('symbols');
const IMPORTER = binding('util').privateSymbols.host_defined_option_symbol;
const LATE = Symbol('late');

// V8's cached code is of no use here, so it is empty when it is made, and rejected when it is given.
const noCachedData = () => toBuffer(new Uint8Array(0));

function cacheReport(cachedData, shouldProduce) {
  if (cachedData !== undefined) return { cachedDataRejected: true };
  return shouldProduce ? { cachedDataProduced: true, cachedData: noCachedData() } : {};
}

function compileOrPoint(...args) {
  try {
    return compile(...args);
  } catch (error) {
    throw decorate(error);
  }
}

class ContextifyScript {
  #compile;
  #compiled = new Map(); // by context, as code belongs to one

  constructor(source, name, lineOffset, columnOffset, cachedData, shouldProduce, parsingContext, id) {
    this.#compile = (sandbox) => compileOrPoint(source, name, native.SCRIPT, { line: lineOffset + 1, sandbox, id });
    this.#compiled.set(parsingContext?.[CONTEXT], this.#compile(parsingContext));
    this[IMPORTER] = id;
    Object.assign(this, { sourceMapURL: undefined }, magicComments(source), cacheReport(cachedData, shouldProduce));
  }

  createCachedData() {
    return noCachedData();
  }

  runInContext(sandbox, timeout) {
    const context = sandbox?.[CONTEXT];
    if (!this.#compiled.has(context)) this.#compiled.set(context, this.#compile(sandbox));
    const run = this.#compiled.get(context);
    const result = timeout < 0 ? run() : native.callWithin(timeout, run, LATE);
    if (result === LATE) throw coded('ERR_SCRIPT_EXECUTION_TIMEOUT', `Script execution timed out after ${timeout}ms`);
    return result;
  }
}

function forbidEvaluation(global) {
  const refuse = () => {
    throw new global.EvalError('Code generation from strings disallowed for this context');
  };
  const { prototype } = global.Function;
  global.eval = refuse;
  global.Function = new Proxy(global.Function, { apply: refuse, construct: refuse });
  prototype.constructor = global.Function;
}

function makeContext(sandbox, name, origin, allowsStrings, allowsWasm, hasOwnMicrotasks, id) {
  if (hasOwnMicrotasks) throw unsupported('microtaskMode');
  const [context, global] = native.newContext();
  prepareRealm(global);
  const silent = () => {};
  const console = Object.fromEntries(['debug', 'error', 'info', 'log', 'warn'].map((method) => [method, silent]));
  Object.defineProperty(global, 'console', { value: console, writable: true, configurable: true });
  if (!allowsStrings) forbidEvaluation(global);
  if (!allowsWasm) delete global.WebAssembly;
  if (binding('contextify').exposesGC) global.gc = collectGarbage;

  const result = sandbox === symbols.vm_context_no_contextify ? global : sandbox;
  if (result === sandbox) native.contextify(context, sandbox);
  result[CONTEXT] = context;
  result[IMPORTER] = id;
  return result;
}

function compileFunction(body, name, lineOffset, columnOffset, cachedData, shouldProduce, sandbox, extensions, parameters, id) {
  const scopes = extensions.map((_, i) => `with (arguments[${i}]) `).join('');
  const source = `(function () { ${scopes}return function (${parameters?.join(', ') ?? ''}) {\n${body.replace(/^#!/, '//')}\n}; })`;
  const made = compileOrPoint(source, name, native.SCRIPT, { line: lineOffset, sandbox, id })()(...extensions);
  made[IMPORTER] = id;
  return { function: made, ...magicComments(body), ...cacheReport(cachedData, shouldProduce) };
}

// Reports whether a source that has failed as CommonJS is meant as an ES module.
function isMeantAsModule(source, name, error) {
  const [, line, column] = placeOf(error) ?? [];
  const nearby = sourceLine(name, line).slice(Math.max(column - 'import.meta'.length, 0), column + 'export'.length + 1);
  if (/\b(import\b(?!\s*\()|export\b)/.test(nearby)) return true;
  try {
    compile(source, `${name} (as a module)`, native.MODULE);
    return true;
  } catch {
    return false;
  }
}

function containsModuleSyntax(source, name) {
  if (!/\b(import|export|await)\b/.test(source)) return false;
  try {
    compile(source, name, native.COMMONJS);
    return false;
  } catch (error) {
    return isMeantAsModule(source, name, error);
  }
}

function compileFunctionForCJSLoader(source, name, isSingleExecutable, shouldDetectModule) {
  const id = symbols.vm_dynamic_import_default_internal;
  try {
    return { function: compile(source, name, native.COMMONJS, { id }), canParseAsESM: false, ...magicComments(source) };
  } catch (error) {
    if (shouldDetectModule && isMeantAsModule(source, name, error)) return { canParseAsESM: true };
    throw decorate(error);
  }
}

module.exports = {
  ContextifyScript,
  compileFunction,
  compileFunctionForCJSLoader,
  containsModuleSyntax,
  makeContext,
  // The prompt asks for these. A signal ends a busy one as it does any process.
  startSigintWatchdog: () => true,
  stopSigintWatchdog: () => false,
};
