// Starts Node's library as Node does. All of this happens once, when the image is made.
'use strict';
const native = require('native');
const { binding, node } = require('./bindings');
const { finishRealm, prepareRealm } = require('./internal/realm');
const { processObject } = require('./internal/process');
const { readText } = require('./internal/files');
const preloading = require('./internal/preloading');

// Calls one of the library's scripts that is no module, with the names that it expects.
function runScript(id, scope) {
  const source = `(function (${Object.keys(scope).join(', ')}) {\n${readText(`${native.home}/lib/${id}.js`)}\n})`;
  native.compile(source, null, `node:${id}`, native.SCRIPT, 0)()(...Object.values(scope));
}

function noLinkedBinding(name) {
  throw new Error(`No such binding: ${name}`);
}

native.enqueueMicrotask = queueMicrotask;
prepareRealm(globalThis);

const primordials = { __proto__: null };
const perContext = {
  exports: node.perContext,
  primordials,
  privateSymbols: binding('util').privateSymbols,
  perIsolateSymbols: binding('symbols'),
};
for (const name of ['primordials', 'domexception', 'messageport']) runScript(`internal/per_context/${name}`, perContext);

const process = processObject;
runScript('internal/bootstrap/realm', { process, getLinkedBinding: noLinkedBinding, getInternalBinding: binding, primordials });

const scope = { process, require: native.requireBuiltin, internalBinding: node.internalBinding, primordials };
for (const name of ['node', 'web/exposed-wildcard', 'web/exposed-window-or-worker', 'switches/is_main_thread', 'switches/does_own_process_state']) {
  runScript(`internal/bootstrap/${name}`, scope);
}
finishRealm(globalThis);
preloading.preload();

const MAIN_SCRIPTS = ['run_main_module', 'eval_string', 'eval_stdin'];
const compileMain = (name) => binding('builtins').compileFunction(`internal/main/${name}`);
const mainScripts = new Map(MAIN_SCRIPTS.map((name) => [name, compileMain(name)]));
const start = require('./start');

module.exports = (argv) => start(argv, (name) => {
  const main = mainScripts.get(name) ?? compileMain(name);
  native.callAlone(main, undefined, undefined, scope.require, undefined, process, scope.internalBinding, primordials);
});
