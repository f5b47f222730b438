// The life of a process, from its command line to its exit.
'use strict';
const native = require('native');
const { binding, facts } = require('./bindings');
const { makeCallback } = require('./internal/callbacks');
const commandLine = require('./internal/command-line');
const { printError, printOutput } = require('./internal/files');
const { collectGarbage } = require('./internal/lingering');
const loop = require('./internal/loop');
const preloading = require('./internal/preloading');
const { processObject: process, startProcess } = require('./internal/process');

const { c } = native;
const { exitCodes } = binding('errors');
const { privateSymbols, constants } = binding('util');
const { SIGPIPE } = binding('constants').os.signals;
const IGNORE_SIGNAL = 1;

function chooseMain({ values, rest }) {
  const [script] = rest;
  if (native.worker) return 'worker_thread';
  if (values['--help']) return 'print_help';
  if (values['[has_eval_string]'] && !values['--interactive']) return 'eval_string';
  if (values['--check']) return 'check_syntax';
  if (values['--test']) return 'test_runner';
  if (values['--watch']) return 'watch_mode';
  if (script !== undefined && script !== '-') return 'run_main_module';
  return values['--interactive'] || c.isatty(0) ? 'repl' : 'eval_stdin';
}

function parse(argv) {
  try {
    return commandLine.parse(argv);
  } catch (error) {
    if (!(error instanceof commandLine.UsageError)) throw error;
    printError(`${argv[0]}: ${error.message}\n`);
    return native.exit(exitCodes.kInvalidCommandLineArgument);
  }
}

function emit(event) {
  makeCallback(process, () => process.emit(event, process.exitCode ?? exitCodes.kNoFailure));
}

function isEntryPointUnsettled() {
  const promise = globalThis[privateSymbols.entry_point_promise_private_symbol];
  return promise !== undefined && native.promiseDetails(promise)[0] === constants.kPending;
}

function exit(values) {
  if (isEntryPointUnsettled() && process.exitCode === undefined) {
    if (values['--warnings']) printError('Warning: Detected unsettled top-level await\n');
    process.exitCode = exitCodes.kUnsettledTopLevelAwait;
  }
  process._exiting = true;
  emit('exit');
  binding('process_methods').reallyExit(process.exitCode ?? exitCodes.kNoFailure);
}

module.exports = function start(argv, runMain) {
  c.signal(SIGPIPE, IGNORE_SIGNAL);
  startProcess();
  const parsed = parse(argv);
  if (parsed.values['--version']) {
    printOutput(`v${facts.versions.node}\n`);
    native.exit(exitCodes.kNoFailure);
  }
  if (!native.worker) preloading.applyOptions(parsed.values);
  Error.stackTraceLimit = parsed.values['--stack-trace-limit'];
  if (parsed.exposesGC) globalThis.gc = collectGarbage;

  makeCallback(process, runMain, chooseMain(parsed));
  do {
    loop.run();
    emit('beforeExit');
  } while (loop.isAlive());
  exit(parsed.values);
};
