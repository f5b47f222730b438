// Starts Node's library as Node does. This happens when the image is made, and in each worker.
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

native.enqueueMicrotask = globalThis.queueMicrotask;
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

const switches = native.worker ? ['is_not_main_thread', 'does_not_own_process_state'] : ['is_main_thread', 'does_own_process_state'];

// The other scripts take a module's names, but for exports and module, so their bytecode is kept as a module's is.
const compileScript = (id) => binding('builtins').compileFunction(`internal/${id}`);
const scope = [undefined, native.requireBuiltin, undefined, process, node.internalBinding, primordials];
const run = (script) => native.callAlone(script, undefined, ...scope);

for (const name of ['node', 'web/exposed-wildcard', 'web/exposed-window-or-worker', ...switches.map((which) => `switches/${which}`)]) {
  run(compileScript(`bootstrap/${name}`));
}
finishRealm(globalThis);
if (!native.worker) preloading.preload();

const usualMains = native.worker ? [] : ['run_main_module', 'eval_string', 'eval_stdin'];
const mains = new Map(usualMains.map((name) => [name, compileScript(`main/${name}`)]));
const start = require('./start');

module.exports = (argv = native.worker.argv) => start(argv, (name) => run(mains.get(name) ?? compileScript(`main/${name}`)));
