// The object process, as it is before Node's library adds to it.
'use strict';
const native = require('native');
const { binding, facts } = require('../bindings');
const loop = require('./loop');
const { wordsAt } = require('./memory');

const { c } = native;
const REALTIME = 0;
const EXIT_FIELDS = 3;

const variables = {};

function setVariable(name, value) {
  const text = `${value}`;
  if (name === '') return true;
  variables[`${name}`] = text;
  if (name === 'TZ') c.setenv(name, text, true);
  return true;
}

const traps = {
  set: (target, name, value) => setVariable(name, value),
  defineProperty: (target, name, { value }) => setVariable(name, value),
  deleteProperty(target, name) {
    if (name === 'TZ') c.unsetenv(name);
    return delete target[name];
  },
};

const { node, acorn, amaro, undici, cjs_module_lexer, uv, v8, modules, napi, openssl, zlib, brotli } = facts.versions;

const processObject = Object.assign(new function process() {}(), {
  title: 'node',
  version: `v${node}`,
  // Tools decide by these what they may use, so they are those of the Node whose library this is.
  versions: { node, acorn, amaro, brotli, cjs_module_lexer, modules, napi, openssl, undici, uv, v8, zlib, quickjs: native.version },
  // npm chooses packages by it, and what it installs may be kept on the host.
  arch: 'x64',
  platform: 'linux',
  release: facts.release,
  env: new Proxy(variables, traps),
});
processObject[binding('util').privateSymbols.exit_info_private_symbol] = new Int32Array(EXIT_FIELDS);

function readEnvironment() {
  for (let next = c.environment(); wordsAt(next, 1)[0] !== 0; next += 4) {
    const entry = native.stringAt(wordsAt(next, 1)[0]);
    const equals = entry.indexOf('=');
    if (equals > 0) variables[entry.slice(0, equals)] = entry.slice(equals + 1);
  }
}

function startClocks() {
  const { milestones, constants } = binding('performance');
  loop.timers.origin = native.clock(loop.MONOTONIC);
  milestones.fill(loop.timers.origin * 1e6);
  milestones[constants.NODE_PERFORMANCE_MILESTONE_LOOP_EXIT] = -1;
  milestones[constants.NODE_PERFORMANCE_MILESTONE_TIME_ORIGIN_TIMESTAMP] = native.clock(REALTIME) * 1e3;
}

// Makes the image's process this one.
function startProcess() {
  if (native.worker) Object.assign(variables, native.worker.env);
  else readEnvironment();
  startClocks();
}

module.exports = { processObject, startProcess, variables };
