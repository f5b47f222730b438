// error.stack and call sites, as V8 has them. engine/stack.c notes the frames.
'use strict';
const native = require('native');
const { sourceLine } = require('./sources');

const TRACE = native.privateSymbol('trace');
const [GLOBAL, PLACE, FIRST_FRAME, FRAME_SIZE] = [0, 1, 2, 3];
const FORWARDERS = ['apply', 'call', null];
const formatted = new WeakMap(); // by trace
const library = { prepare: undefined };
let isPreparing = false;

const { getOwnPropertyDescriptor } = Object;
const describeError = Function.prototype.call.bind(Error.prototype.toString);

class CallSite {
  #function;
  #isConstructor;
  #place;

  constructor(called, place, isConstructor) {
    this.#function = called;
    this.#place = place ?? [];
    this.#isConstructor = isConstructor;
  }

  getFunctionName() {
    const name = this.#function && getOwnPropertyDescriptor(this.#function, 'name')?.value;
    return typeof name === 'string' && name !== '' && name !== '<eval>' ? name : null;
  }

  getFileName() { return this.isEval() ? undefined : this.#place[0] ?? null; }
  getScriptNameOrSourceURL() { return this.getFileName(); }
  getLineNumber() { return this.#place[1] ?? null; }
  getColumnNumber() { return this.#place[2] ?? null; }
  getEnclosingLineNumber() { return this.getLineNumber(); }
  getEnclosingColumnNumber() { return this.getColumnNumber(); }
  getEvalOrigin() { return this.isEval() ? this.#place[0].replace(/, <anonymous>$/, '') : undefined; }
  getFunction() { return undefined; }
  getThis() { return undefined; }
  getTypeName() { return null; }
  getMethodName() { return null; }
  getPosition() { return 0; }
  getPromiseIndex() { return null; }
  getScriptHash() { return ''; }
  isAsync() { return false; }
  isConstructor() { return this.#isConstructor; }
  isEval() { return this.#place[0]?.startsWith('eval at ') ?? false; }
  isNative() { return false; }
  isPromiseAll() { return false; }
  isToplevel() { return !this.#isConstructor; }

  toString() {
    const place = this.#place.length > 0 ? this.#place.join(':') : '<anonymous>';
    const name = this.getFunctionName();
    if (this.#isConstructor) return `new ${name ?? '<anonymous>'} (${place})`;
    return name ? `${name} (${place})` : place;
  }
}

const isOwn = (place) => place?.[0].startsWith('node:internal/vsh/');

// Frames of this folder, and of the C that it calls, stand for Node's C++, which traces do not show. Nor do they show mere forwarding.
function callSitesOf(trace) {
  const sites = [];
  for (let i = FIRST_FRAME; i < trace.length; i += FRAME_SIZE) {
    const place = native.locate(trace[i], trace[i + 1]);
    const site = new CallSite(trace[i], place, trace[i + 2]);
    const isPlumbing = place === null &&
      (FORWARDERS.includes(site.getFunctionName()) || isOwn(native.locate(trace[i + FRAME_SIZE], trace[i + FRAME_SIZE + 1])));
    if (!isOwn(place) && !isPlumbing) sites.push(site);
  }
  return sites;
}

function format(error, trace) {
  const sites = callSitesOf(trace);
  if (isPreparing || !library.prepare) return [describeError(error), ...sites].join('\n    at ');
  isPreparing = true;
  try {
    return library.prepare(trace[GLOBAL], error, sites);
  } finally {
    isPreparing = false;
  }
}

// A proxy or an heir of an error reads that error's stack.
function holderOf(value) {
  let object = value;
  while (object && !Object.hasOwn(object, TRACE)) object = native.proxyParts(object)?.[0] ?? Object.getPrototypeOf(object);
  return object;
}

const accessors = {
  get() {
    const error = holderOf(this);
    const trace = error?.[TRACE];
    if (trace && !formatted.has(trace)) formatted.set(trace, format(error, trace));
    return formatted.get(trace);
  },
  set(value) {
    if (Object.hasOwn(this, TRACE)) formatted.set(this[TRACE], value);
    else Reflect.defineProperty(this, 'stack', { value, writable: true, configurable: true });
  },
};

// Returns the file, line and column that an error is about, or undefined.
function placeOf(error) {
  const trace = Object(error) === error ? error[TRACE] : undefined;
  if (!trace) return undefined;
  const isShown = (place) => place?.[0] && !place[0].startsWith('node:');
  if (isShown(trace[PLACE]) && trace[PLACE][0] !== '<input>') return trace[PLACE];
  return callSitesOf(trace).map((site) => [site.getFileName(), site.getLineNumber(), site.getColumnNumber()]).find(isShown);
}

function currentCallSites(count) {
  const { stackTraceLimit } = Error;
  const holder = {};
  Reflect.set(Error, 'stackTraceLimit', count + 3); // with room for this folder's frames
  Error.captureStackTrace(holder);
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  return callSitesOf(holder[TRACE]).slice(0, count);
}

// Returns how the source spells what a call was made on.
native.hooks.describeCallee = (caller, position) => {
  const [file, line, column] = native.locate(caller, position);
  const text = sourceLine(file, line);
  const REACH = 200;
  const before = /(?:[\w$#]+(?:\([^()]*\)|\[[^[\]]*\])*\??\.)*$/.exec(text.slice(Math.max(column - 1 - REACH, 0), column - 1))[0];
  const after = /^\.?[\w$#]+(?:\??\.[\w$#]+|\[[^[\]]*\])*(?=\s*(?:\?\.)?\()/.exec(text.slice(column - 1, column + REACH))?.[0];
  return after && (before + after).replace(/\([^()]*\)/g, '(...)');
};

native.traceWith(TRACE, accessors.get, accessors.set);

module.exports = { currentCallSites, library, placeOf };
