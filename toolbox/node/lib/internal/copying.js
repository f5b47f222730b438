// fs.copyFile and fs.cpSync.
'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { check, coded, systemError } = require('./errors');
const { AT_EMPTY_PATH, O_CLOEXEC, writeAll } = require('./files');
const { forC, statFields } = require('./paths');

const { c } = native;
const { COPYFILE_EXCL, COPYFILE_FICLONE_FORCE, O_CREAT, O_EXCL, O_WRONLY, S_IFDIR, S_IFMT } = binding('constants').fs;
const { UV_EISDIR, UV_ENOTSUP } = binding('uv');
const [DEVICE, MODE, INODE] = [0, 1, 7];

// Returns 0 or a negative errno.
function copyContent(source, target) {
  const [from, to] = [source, target].map((fd) => statFields('', AT_EMPTY_PATH, fd));
  if (from[DEVICE] === to[DEVICE] && from[INODE] === to[INODE]) return 0;
  const piece = new Uint8Array(256 << 10);
  let error = c.ftruncate(target, 0) || c.fchmod(target, from[MODE] & 0o7777);
  for (let count; error === 0 && (count = c.read(source, piece, piece.length)) !== 0;) {
    error = count < 0 ? count : writeAll(target, piece.subarray(0, count));
  }
  return error;
}

function copyFile(from, to, mode) {
  const checked = (result) => check(result, 'copyfile', from, to);
  if (mode & COPYFILE_FICLONE_FORCE) throw systemError(UV_ENOTSUP, 'copyfile', from, to);
  const opened = [checked(c.open(forC(from), O_CLOEXEC, 0))];
  try {
    if ((statFields('', AT_EMPTY_PATH, opened[0])[MODE] & S_IFMT) === S_IFDIR) checked(UV_EISDIR);
    opened.push(checked(c.open(forC(to), O_WRONLY | O_CREAT | O_CLOEXEC | (mode & COPYFILE_EXCL ? O_EXCL : 0), 0o666)));
    checked(copyContent(...opened));
  } finally {
    for (const fd of opened) c.close(fd);
  }
}

function cpSyncCheckPaths(from, to, dereference, recursive) {
  const fs = require('node:fs');
  const path = require('node:path');
  const stat = dereference ? fs.statSync : fs.lstatSync;
  const source = stat(from);
  const target = stat(to, { throwIfNoEntry: false });
  if (target?.ino === source.ino && target.dev === source.dev) throw coded('ERR_FS_CP_EINVAL', `src and dest cannot be the same ${to}`);
  if (target && source.isDirectory() && !target.isDirectory()) {
    throw coded('ERR_FS_CP_DIR_TO_NON_DIR', `Cannot overwrite non-directory ${to} with directory ${from}`);
  }
  if (!source.isDirectory() && target?.isDirectory()) {
    throw coded('ERR_FS_CP_NON_DIR_TO_DIR', `Cannot overwrite directory ${to} with non-directory ${from}`);
  }
  if (source.isDirectory() && `${path.resolve(`${to}`)}/`.startsWith(`${path.resolve(`${from}`)}/`)) {
    throw coded('ERR_FS_CP_EINVAL', `Cannot copy ${from}/ to a subdirectory of self ${to}`);
  }
  if (source.isDirectory() && !recursive) throw coded('ERR_FS_EISDIR', `Recursive option not enabled, cannot copy a directory: ${from}/`);
  if (source.isSocket()) throw coded('ERR_FS_CP_SOCKET', `Cannot copy a socket file: ${to}`);
  if (source.isFIFO()) throw coded('ERR_FS_CP_FIFO_PIPE', `Cannot copy a FIFO pipe: ${to}`);
  fs.mkdirSync(path.dirname(`${to}`), { recursive: true });
}

function cpSyncOverrideFile(from, to, mode, preserveTimestamps) {
  const fs = require('node:fs');
  const { atime, mtime } = fs.statSync(from);
  fs.unlinkSync(to);
  copyFile(from, to, mode);
  if (preserveTimestamps) fs.utimesSync(to, atime, mtime);
}

// The library walks a tree itself when it has a filter.
function cpSyncCopyDir(from, to, force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps) {
  const options = { force, dereference, errorOnExist, verbatimSymlinks, preserveTimestamps, recursive: true, mode: 0, filter: () => true };
  require('node:internal/fs/cp/cp-sync').cpSyncFn(from, to, options);
}

module.exports = { copyFile, cpSyncCheckPaths, cpSyncCopyDir, cpSyncOverrideFile };
