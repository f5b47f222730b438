'use strict';
const native = require('native');
const { describeErrno } = require('../internal/errors');
const { MONOTONIC } = require('../internal/loop');
const { textIn, wordsAt } = require('../internal/memory');
const { decode, encode } = require('../internal/encodings');
const { variables } = require('../internal/process');

const { c } = native;
const PROCESSORS_ONLINE = 84;
const NO_MAC = '00:00:00:00:00:00';

function uname() {
  const FIELD_SIZE = 65;
  const fields = new Uint8Array(6 * FIELD_SIZE);
  c.uname(fields);
  const [system, host, release, version, machine] = [0, 1, 2, 3, 4].map((i) => textIn(fields.subarray(i * FIELD_SIZE)));
  return { system, host, release, version, machine };
}

function memory() {
  const [TOTAL, FREE, UNIT] = [4, 5, 13];
  const info = new Uint32Array(128);
  c.sysinfo(info);
  return { total: info[TOTAL] * info[UNIT], free: info[FREE] * info[UNIT] };
}

function getUserInfo(options) {
  const [name, , uid, gid, , home, shell] = wordsAt(c.getpwuid(c.getuid()), 7);
  const text = (address) => decode(encode(native.stringAt(address)), options?.encoding);
  return { __proto__: null, uid, gid, username: text(name), homedir: text(home), shell: text(shell) };
}

// The library makes an error of what is left in the context.
function reported(result, syscall, context) {
  if (result >= 0) return result;
  const [code, message] = describeErrno(result);
  Object.assign(context, { errno: result, code, message, syscall });
  return undefined;
}

module.exports = {
  getUserInfo,
  getAvailableParallelism: () => c.sysconf(PROCESSORS_ONLINE),
  getCPUs: () => Array(c.sysconf(PROCESSORS_ONLINE)).fill(['vsh', 0, 0, 0, 0, 0, 0]).flat(),
  getFreeMem: () => memory().free,
  getTotalMem: () => memory().total,
  getHomeDirectory: () => variables.HOME ?? getUserInfo().homedir,
  getHostname: () => uname().host,
  getInterfaceAddresses: () => [
    'lo', '127.0.0.1', '255.0.0.0', 'IPv4', NO_MAC, true, -1,
    'lo', '::1', 'ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff', 'IPv6', NO_MAC, true, 0,
  ],
  getLoadAvg: (averages) => averages.fill(0),
  getOSInformation() {
    const { system, version, release, machine } = uname();
    return [system, version, release, machine];
  },
  getPriority: (pid, context) => reported(c.getpriority(0, pid), 'uv_os_getpriority', context),
  setPriority: (pid, priority, context) => reported(c.setpriority(0, pid, priority), 'uv_os_setpriority', context),
  getUptime: () => native.clock(MONOTONIC) / 1e3,
};
