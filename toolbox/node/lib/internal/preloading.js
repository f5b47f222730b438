// Modules that most runs need are in the image already.
'use strict';
const commandLine = require('./command-line');

const PLAIN = `stream net tty os child_process fs/promises string_decoder module
  internal/fs/streams internal/fs/sync_write_stream internal/encoding`.split(/\s+/);

// These read options as they load, so a run that sets one of those loads them anew.
const IMPORTING = `loader module_job module_map load resolve translators get_format formats initialize_import_meta`
  .split(' ').map((name) => `internal/modules/esm/${name}`);

const optionsRead = new Set();

function preload() {
  const { refreshOptions } = require('node:internal/options');
  for (const id of PLAIN) require(`node:${id}`);
  commandLine.current.values = new Proxy(commandLine.defaults, {
    get(target, name) {
      optionsRead.add(name);
      return target[name];
    },
  });
  refreshOptions();
  for (const id of IMPORTING) require(`node:${id}`);
  refreshOptions();
}

function applyOptions(values) {
  const net = require('node:net');
  net.setDefaultAutoSelectFamily(values['--network-family-autoselection']);
  net.setDefaultAutoSelectFamilyAttemptTimeout(values['--network-family-autoselection-attempt-timeout']);
  if (!Object.keys(values).some((name) => optionsRead.has(name))) return;
  const { BuiltinModule } = require('node:internal/bootstrap/realm');
  for (const id of IMPORTING) Object.assign(BuiltinModule.map.get(id), { exports: {}, loaded: false });
}

module.exports = { applyOptions, preload };
