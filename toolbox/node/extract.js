// Runs in the real Node, and writes out its library with the data of its bindings: their constants, options and messages.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { internalBinding } = require('internal/test/binding');

const BINDINGS = `async_context_frame async_wrap blob block_list buffer builtins cares_wrap config constants contextify credentials
  crypto encoding_binding errors fs fs_dir fs_event_wrap heap_utils http2 http_parser icu js_stream messaging mksnapshot
  module_wrap modules options os performance permission pipe_wrap process_methods process_wrap report sea serdes signal_wrap spawn_sync
  sqlite stream_pipe stream_wrap string_decoder symbols task_queue tcp_wrap timers tls_wrap trace_events tty_wrap types udp_wrap url util uv
  v8 wasi wasm_web_api watchdog worker zlib`.split(/\s+/);

// They are WebAssembly, or tools for V8.
const LEFT_OUT = /^internal\/deps\/(amaro|v8|cjs-module-lexer\/dist)\/|^internal\/(debugger|quic)\//;

function writeLibrary(folder) {
  const ids = [];
  for (const [id, source] of Object.entries(internalBinding('builtins').natives)) {
    if (LEFT_OUT.test(id) || id === 'config' || id === 'configs') continue;
    const file = path.join(folder, `${id}.js`);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, source);
    ids.push(id);
  }
  return ids;
}

// What JSON cannot hold is an object with the key $, which says what to make.
function describe(value) {
  if (typeof value === 'function') return { $: 'function' };
  if (typeof value === 'symbol') return { $: 'symbol' };
  if (value === Infinity) return { $: 'Infinity' };
  if (ArrayBuffer.isView(value)) return { $: value.constructor.name, length: value.length };
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(describe);
  const names = Object.getOwnPropertyNames(value);
  return Object.fromEntries(names.map((name) => [name, describe(value[name])]));
}

function describeBinding(name) {
  if (name === 'builtins') return {};
  const binding = describe(internalBinding(name));
  delete binding.errmap;
  delete binding.execution_async_resources;
  return binding;
}

function describeOptions() {
  const binding = internalBinding('options');
  const { options, aliases } = binding.getCLIOptionsInfo();
  const defaults = { ...binding.getCLIOptionsValues(), '--expose-internals': false, '--no-expose-internals': true };
  return { list: [...options], aliases: [...aliases], defaults, embedder: binding.getEmbedderOptions() };
}

function write(file, value) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(value));
}

for (const name of BINDINGS) write(`facts/bindings/${name}.json`, describeBinding(name));
write('facts/bindings/internal_only_v8.json', { queryObjects: { $: 'function' } }); // the real one is kept from tests
write('facts/options.json', describeOptions());
write('facts/errors.json', [...internalBinding('uv').getErrorMap()]);
write('facts/node.json', {
  ids: writeLibrary('lib'),
  versions: process.versions,
  release: { name: process.release.name, lts: process.release.lts },
  config: { target_defaults: {}, variables: { node_use_amaro: true, host_arch: 'x64', target_arch: 'x64', node_shared: false } },
  httpParser: { ...internalBinding('http_parser').HTTPParser },
});
