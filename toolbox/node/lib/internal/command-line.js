// Node's options, from the command line and NODE_OPTIONS.
'use strict';
const native = require('native');
const { readJSON, readText } = require('./files');
const { variables } = require('./process');

const facts = readJSON(`${native.home}/facts/options.json`);
const options = new Map(facts.list);
const aliases = new Map(facts.aliases);
const { defaults } = facts;
const [NO_OP, OF_V8, BOOLEAN, INTEGER, UNSIGNED, , , LIST] = [0, 1, 2, 3, 4, 5, 6, 7];
const ALLOWED_IN_ENVIRONMENT = 0;

const SCRIPTS = { __proto__: null, npm: '/usr/lib/node_modules/npm/bin/npm-cli.js', npx: '/usr/lib/node_modules/npm/bin/npx-cli.js' };

// These need V8, or would promise what is not kept.
const REFUSED = new RegExp(`^--(inspect|cpu-prof|heap-prof|prof|permission|experimental-test-coverage|build-snapshot|snapshot-blob|run$` +
  '|experimental-sea-config|experimental-(default-)?config-file|disable-proto|disallow-code-generation|v8-options|completion-bash' +
  '|experimental-async-context-frame|enable-fips|force-fips)');
const TUNES_V8 = /^--(max-.*-size|stack-size|harmony.*|expose-gc|no-opt|no-lazy|jitless|optimize-for-size|trace-(gc|opt|deopt))$/;

const IMPLIED = {
  __proto__: null,
  '--eval': '[has_eval_string]',
  '--watch-path': '--watch',
  '--experimental-transform-types': '--enable-source-maps',
};

class UsageError extends Error {}

// What the process was started with. The library asks for it.
const current = { values: defaults, argv: [], execArgv: [] };

function store(parsed, name, value) {
  const { type } = options.get(name);
  if (type === LIST) parsed.values[name] = [...parsed.values[name], value];
  else parsed.values[name] = type === INTEGER || type === UNSIGNED ? Number(value) : value;
  if (type === BOOLEAN) parsed.values[`--no-${name.slice(2)}`] = !value;
  if (name in IMPLIED) parsed.values[IMPLIED[name]] = true;
}

// Takes one option from the front of the queue. It returns the words that it has used.
function takeOption(parsed, queue, isFromEnvironment) {
  const word = queue.shift();
  const used = [word];
  const equals = word.startsWith('--') ? word.indexOf('=') : -1;
  const written = equals < 0 ? word : word.slice(0, equals);
  let name = written.startsWith('--') ? written.replaceAll('_', '-') : written;
  let value = equals < 0 ? undefined : word.slice(equals + 1);

  if (name === '-pe' || name === '-p' || name === '--print') {
    store(parsed, '--print', true);
    if (name !== '-pe' && (queue.length === 0 || queue[0].startsWith('-'))) return used;
    name = '--eval';
  }
  name = aliases.get(name)?.[0] ?? name;
  const isNegated = name.startsWith('--no-') && !options.has(name) && options.has(`--${name.slice('--no-'.length)}`);
  if (isNegated) name = `--${name.slice('--no-'.length)}`;
  if (REFUSED.test(name) && !isNegated) throw new UsageError(`${written} is not supported in vsh`);
  if (name === '--expose-gc') parsed.exposesGC = true;
  if (TUNES_V8.test(name)) return used;

  const option = options.get(name);
  if (isFromEnvironment && option?.envVarSettings !== ALLOWED_IN_ENVIRONMENT) {
    throw new UsageError(`${written} is not allowed in NODE_OPTIONS`);
  }
  if (option === undefined) throw new UsageError(`bad option: ${word}`);
  if (option.type === NO_OP || option.type === OF_V8) return used;
  if (option.type === BOOLEAN) {
    store(parsed, name, !isNegated);
    return used;
  }
  if (value === undefined) {
    if (queue.length === 0 || queue[0].startsWith('-')) throw new UsageError(`${written} requires an argument`);
    used.push(queue[0]);
    value = queue.shift().replace(/^\\-/, '-');
  }
  store(parsed, name, value);
  return used;
}

// Returns the words that were options, and leaves the rest in the queue.
function takeOptions(parsed, queue, isFromEnvironment) {
  const taken = [];
  while (queue.length > 0 && queue[0].startsWith('-') && queue[0] !== '-') {
    if (queue[0] === '--') {
      queue.shift();
      break;
    }
    taken.push(...takeOption(parsed, queue, isFromEnvironment));
  }
  return taken;
}

function splitOptions(text) {
  const unquote = (_, inside) => inside.replace(/\\(.)/g, '$1');
  return (text.match(/(?:[^ "]|"(?:\\.|[^"\\])*")+/g) ?? []).map((word) => word.replace(/"((?:\\.|[^"\\])*)"/g, unquote));
}

function loadEnvFiles(words) {
  const fromFiles = {};
  words.forEach((word, i) => {
    const [, optional, joined] = /^--env-file(-if-exists)?(?:=(.*))?$/s.exec(word) ?? [null, null, null];
    if (joined === null) return;
    const path = joined ?? words[i + 1];
    const text = readText(path);
    if (text === undefined && !optional) throw new UsageError(`${path}: not found`);
    Object.assign(fromFiles, require('./dotenv')(text ?? ''));
  });
  for (const [name, value] of Object.entries(fromFiles)) variables[name] ??= value;
}

function parse([program, ...words]) {
  const script = SCRIPTS[program.slice(program.lastIndexOf('/') + 1)];
  const rest = script ? [script, ...words] : words;
  const ownWords = takeOptions({ values: Object.create(defaults) }, [...rest], false);
  if (ownWords.some((word) => word.startsWith('--env-file'))) loadEnvFiles(ownWords);

  const parsed = { values: Object.create(defaults), rest, exposesGC: false };
  takeOptions(parsed, splitOptions(variables.NODE_OPTIONS ?? ''), true);
  const execArgv = takeOptions(parsed, rest, false);
  Object.assign(current, { values: parsed.values, argv: [script ? 'node' : program, ...rest], execArgv });
  return parsed;
}

// Returns undefined if all of a worker's options are valid.
function invalidOptions(words) {
  try {
    takeOptions({ values: Object.create(defaults) }, [...words], false);
    return undefined;
  } catch (error) {
    return [error.message];
  }
}

module.exports = { UsageError, aliases, current, defaults, embedder: facts.embedder, invalidOptions, options, parse };
