// Modules that most runs need are in the image already. Some read options or variables as they load,
// so a run that sets one of those loads them all anew.
'use strict';
const commandLine = require('./command-line');
const { readWhileBuilding, variables } = require('./process');

const PRELOADED = `stream net tty os child_process fs/promises string_decoder internal/fs/streams internal/fs/sync_write_stream
  internal/encoding internal/modules/esm/loader internal/modules/esm/module_job internal/modules/esm/module_map
  internal/modules/esm/load internal/modules/esm/resolve internal/modules/esm/translators internal/modules/esm/initialize_import_meta
  internal/vm/module module`.split(/\s+/);

const optionsRead = new Set();
let preloaded = [];

function preload() {
  const { BuiltinModule } = require('node:internal/bootstrap/realm');
  const options = require('node:internal/options');
  const unloaded = [...BuiltinModule.map.values()].filter((module) => !module.loaded);
  readWhileBuilding.clear();
  commandLine.current.values = new Proxy(commandLine.defaults, {
    get(target, name) {
      optionsRead.add(name);
      return target[name];
    },
  });
  options.refreshOptions();
  for (const id of PRELOADED) require(`node:${id}`);
  options.refreshOptions();
  preloaded = unloaded.filter((module) => module.loaded);
}

function undoIfStale(values) {
  const isStale = [...optionsRead].some((name) => values[name] !== commandLine.defaults[name]) ||
    [...readWhileBuilding].some((name) => Object.hasOwn(variables, name));
  if (!isStale) return;
  for (const module of preloaded) Object.assign(module, { exports: {}, loaded: false });
}

module.exports = { preload, undoIfStale };
