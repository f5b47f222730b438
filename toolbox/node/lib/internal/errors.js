// Errors as Node's C++ makes them.
'use strict';
const native = require('native');
const { readJSON } = require('./files');

const systemErrors = new Map(readJSON(`${native.home}/facts/errors.json`));

const describeErrno = (errno) => systemErrors.get(errno) ?? [`Unknown system error ${errno}`, `Unknown system error ${errno}`];

function systemError(errno, syscall, path, dest) {
  const [code, description] = describeErrno(errno);
  let message = `${code}: ${description}, ${syscall}`;
  if (path !== undefined) message += ` '${path}'`;
  if (dest !== undefined) message += ` -> '${dest}'`;
  const error = Object.assign(new Error(message), { errno, code, syscall });
  if (path !== undefined) error.path = `${path}`;
  if (dest !== undefined) error.dest = `${dest}`;
  return error;
}

// Returns a call's result, or throws it if it is a negative errno.
function check(result, syscall, path, dest) {
  if (result < 0) throw systemError(result, syscall, path, dest);
  return result;
}

const coded = (code, message, Type = Error) => Object.assign(new Type(message), { code });

module.exports = { check, coded, describeErrno, systemError, systemErrors };
