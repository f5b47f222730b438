'use strict';
const { c } = require('native');
const { check } = require('../internal/errors');
const { variables } = require('../internal/process');

const setter = (name, set) => (id) => (typeof id === 'number' ? check(set(id), name) : 1);

module.exports = {
  getuid: () => c.getuid(),
  geteuid: () => c.getuid(),
  getgid: () => c.getgid(),
  getegid: () => c.getgid(),
  getgroups: () => [c.getgid()],
  setuid: setter('setuid', c.setuid),
  seteuid: setter('seteuid', c.setuid),
  setgid: setter('setgid', c.setgid),
  setegid: setter('setegid', c.setgid),
  safeGetenv: (name) => variables[name],
  getTempDir: () => (variables.TMPDIR || variables.TMP || variables.TEMP)?.replace(/(?<=.)\/$/, ''),
};
