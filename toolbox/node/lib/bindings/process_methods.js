'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { current } = require('../internal/command-line');
const { check, coded, systemError } = require('../internal/errors');
const { printError } = require('../internal/files');
const { MONOTONIC, holders, timers } = require('../internal/loop');
const { Arena, textIn } = require('../internal/memory');
const { processObject: process, variables } = require('../internal/process');

const { c } = native;
const PROCESS_TIME = 2;
const PATH_MAX = 4096;
const { hrtimeBuffer } = binding('process_methods');
const hrtimeAsBigInt = new BigUint64Array(hrtimeBuffer.buffer, 0, 1);

function cwd() {
  const path = new Uint8Array(PATH_MAX);
  if (!c.getcwd(path, path.length)) throw systemError(native.lastError(), 'uv_cwd');
  return textIn(path);
}

function chdir(path) {
  const error = c.chdir(path);
  if (error) throw systemError(error, 'chdir', cwd(), path);
}

function umask(mask) {
  const before = c.umask(mask ?? 0);
  if (mask === undefined) c.umask(before);
  return before;
}

function hrtime() {
  const milliseconds = native.clock(MONOTONIC);
  hrtimeBuffer.set([0, Math.floor(milliseconds / 1e3), (milliseconds % 1e3) * 1e6]);
}

function cpuUsage(fields) {
  fields[0] = Math.round(native.clock(PROCESS_TIME) * 1e3);
}

function loadEnvFile(path = '.env') {
  const found = require('../internal/dotenv')(binding('fs').readFileUtf8(path, 0));
  for (const [name, value] of Object.entries(found)) variables[name] ??= value;
}

function execve(path, args, env) {
  const arena = new Arena();
  check(c.execve(path, arena.strings(args), arena.strings(env)), 'execve', path);
}

function dlopen(module, path) {
  const advice = "its operator can run the host's own node with --host-command";
  throw coded('ERR_DLOPEN_FAILED', `${path} is a native addon, which cannot be loaded in vsh; ${advice}`);
}

// What a worker holds is not closed by the system.
function exit(status) {
  if (native.worker) {
    require('../internal/ports').closeAll();
    for (const handle of [...holders]) handle.close();
  }
  native.exit(status);
}

function getActiveResourcesInfo() {
  const { immediateInfo, timeoutInfo } = binding('timers');
  const handles = [...holders].map((handle) => `${handle.constructor.name}Wrap`);
  return [...handles, ...Array(timeoutInfo[0]).fill('Timeout'), ...Array(immediateInfo[1]).fill('Immediate')];
}

module.exports = {
  chdir,
  cpuUsage,
  cwd,
  dlopen,
  execve,
  getActiveResourcesInfo,
  hrtime,
  loadEnvFile,
  umask,
  threadCpuUsage: cpuUsage,
  resourceUsage: cpuUsage,
  hrtimeBigInt: () => void (hrtimeAsBigInt[0] = BigInt(Math.round(native.clock(MONOTONIC) * 1e6))),
  uptime: () => (native.clock(MONOTONIC) - timers.origin) / 1e3,
  abort: () => c.abort(),
  reallyExit: exit,
  _kill: (pid, signal) => c.kill(Number(pid), signal),
  _rawDebug: (text) => void printError(`${text}\n`),
  _getActiveRequests: () => [],
  _getActiveHandles: () => [...holders].map((handle) => handle[binding('symbols').owner_symbol] ?? handle),
  rss: () => native.memoryInUse()[1],
  memoryUsage(fields) {
    const [used, total] = native.memoryInUse();
    fields.set([total, total, used, 0, 0]);
  },
  availableMemory: () => binding('os').getFreeMem(),
  constrainedMemory: () => binding('os').getTotalMem(),
  patchProcessObject() {
    const { argv, execArgv } = current;
    Object.assign(process, { argv, execArgv, pid: c.getpid(), ppid: c.getppid(), execPath: '/usr/bin/node', debugPort: 9229 });
  },
  setEmitWarningSync() {},
};
