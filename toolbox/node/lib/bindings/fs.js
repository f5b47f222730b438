'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { Resource } = require('../internal/callbacks');
const copying = require('../internal/copying');
const { decode, encode } = require('../internal/encodings');
const { check, coded, systemError } = require('../internal/errors');
const files = require('../internal/files');
const { Handle, Watch } = require('../internal/loop');
const { concatenate } = require('../internal/memory');
const { forC, listFolder, statFields } = require('../internal/paths');
const { FSReqCallback, USE_PROMISES, perform, withRequest } = require('../internal/requests');
const { StatWatcher } = require('../internal/watching');

const { c, addressOf } = native;
const { AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, O_CLOEXEC, typeOfPath } = files;
const { S_IFDIR, S_IFREG } = binding('constants').fs;
const { UV_EEXIST, UV_ENOENT, UV_ENOTDIR } = binding('uv');
const { statValues } = binding('fs');
const PATH_MAX = 4096;

function descriptor(fd) {
  if (fd !== (fd | 0) || fd < 0) require('node:internal/validators').validateInt32(fd, 'fd', 0);
  return fd;
}

function validMode(mode) {
  if (mode === undefined || mode === null) return 0;
  require('node:internal/validators').validateInt32(mode, 'mode', 0, 7);
  return mode;
}

// These return functions that report a call's failure by its name and its paths.
const onPath = (syscall, call) => (path, ...args) => void check(call(forC(path), ...args), syscall, path);
const onPaths = (syscall, call) => (from, to) => void check(call(forC(from), forC(to)), syscall, from, to);
const onDescriptor = (syscall, call) => (fd, ...args) => void check(call(descriptor(fd), ...args), syscall);

const open = (path, flags, mode) => check(c.open(forC(path), flags | O_CLOEXEC, mode), 'open', path);
const close = onDescriptor('close', c.close);

function withFile(file, flags, mode, use) {
  if (typeof file === 'number') return use(descriptor(file));
  const fd = open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    c.close(fd);
  }
}

function readFileUtf8(file, flags) {
  const bytes = withFile(file, flags, 0o666, files.readRest);
  if (typeof bytes === 'number') throw systemError(bytes, 'read');
  return native.decodeUtf8(bytes);
}

function writeFileUtf8(file, text, flags, mode) {
  withFile(file, flags, mode, (fd) => check(files.writeAll(fd, native.encodeUtf8(text)), 'write'));
}

const hasPosition = (position) => (typeof position === 'number' || typeof position === 'bigint') && position >= 0;

function readAt(fd, address, length, position) {
  return check(hasPosition(position) ? c.pread(fd, address, length, position) : c.read(fd, address, length), 'read');
}

// A read of a pipe or a terminal must not stop the event loop.
const whenReadable = (fd) => (start) => {
  if (files.isReady(fd, files.POLLIN, 0)) return start();
  const waiting = new Handle('FSREQCALLBACK');
  const watch = new Watch(fd, () => {
    watch.want(false);
    waiting.close();
    start();
  });
  waiting.setActive(true);
  return watch.want(true);
};

function read(fd, buffer, offset, length, position, request) {
  return perform(request, () => readAt(fd, addressOf(buffer) + offset, length, position), whenReadable(descriptor(fd)));
}

function readBuffers(fd, buffers, position) {
  const bytes = new Uint8Array(buffers.reduce((size, buffer) => size + buffer.byteLength, 0));
  const count = readAt(descriptor(fd), addressOf(bytes), bytes.length, position);
  let offset = 0;
  for (const buffer of buffers) {
    encode(buffer).set(bytes.subarray(offset, Math.min(offset + buffer.byteLength, count)));
    offset += buffer.byteLength;
  }
  return count;
}

function writeAt(fd, bytes, position) {
  descriptor(fd);
  return check(hasPosition(position) ? c.pwrite(fd, bytes, bytes.length, position) : c.write(fd, bytes, bytes.length), 'write');
}

function writeBuffer(fd, buffer, offset, length, position) {
  const start = offset ?? 0;
  return writeAt(fd, encode(buffer).subarray(start, typeof length === 'number' ? start + length : undefined), position);
}

function statResult(fields, asBigInt) {
  if (asBigInt) return BigInt64Array.from(fields, BigInt);
  statValues.set(fields); // realpath reads the last result there
  return fields;
}

const statter = (syscall, flags) => (path, asBigInt, request, mustExist) => {
  const fields = statFields(path, flags);
  if (typeof fields !== 'number') return statResult(fields, asBigInt);
  if (mustExist === false && (fields === UV_ENOENT || fields === UV_ENOTDIR)) return undefined;
  throw systemError(fields, syscall, path);
};

function fstat(fd, asBigInt) {
  const fields = statFields('', AT_EMPTY_PATH, descriptor(fd));
  if (typeof fields === 'number') throw systemError(fields, 'fstat');
  return statResult(fields, asBigInt);
}

function statfs(path, asBigInt) {
  const bytes = new Uint8Array(128);
  check(c.statfs(forC(path), bytes), 'statfs', path);
  const fields = [...new Uint32Array(bytes.buffer, 0, 2), ...new BigUint64Array(bytes.buffer, 8, 5)];
  return asBigInt ? BigInt64Array.from(fields, BigInt) : Float64Array.from(fields, Number);
}

// Returns the first folder that it has made, or undefined.
function makeFolders(path, mode, asked) {
  const error = c.mkdir(path, mode);
  if (error === 0) return path;
  const parent = require('node:path').dirname(path);
  if (error === UV_ENOENT && parent !== path && typeOfPath(parent) === UV_ENOENT) {
    const first = makeFolders(parent, mode, asked);
    const last = makeFolders(path, mode, asked);
    return first ?? last;
  }
  if (typeOfPath(path) === S_IFDIR) return undefined;
  throw systemError(error === UV_EEXIST && path !== asked ? UV_ENOTDIR : error, 'mkdir', asked);
}

function mkdir(path, mode, isRecursive) {
  if (!isRecursive) return void check(c.mkdir(forC(path), mode), 'mkdir', path);
  const first = makeFolders(`${path}`, mode, `${path}`);
  return first && require('node:path').resolve(first);
}

function mkdtemp(prefix, encoding) {
  const template = concatenate([encode(prefix), encode('XXXXXX\0')]);
  if (!c.mkdtemp(template)) throw systemError(native.lastError(), 'mkdtemp', `${prefix}XXXXXX`);
  return decode(template.subarray(0, -1), encoding);
}

function readdir(path, encoding, withTypes) {
  const entries = listFolder(path, encoding, 'scandir');
  const names = entries.map(({ name }) => name);
  return withTypes ? [names, entries.map(({ type }) => type)] : names;
}

function readlink(path, encoding) {
  const target = new Uint8Array(PATH_MAX);
  return decode(target.slice(0, check(c.readlink(forC(path), target, target.length), 'readlink', path)), encoding);
}

function realpath(path, encoding) {
  const resolved = new Uint8Array(PATH_MAX);
  if (!c.realpath(forC(path), resolved)) throw systemError(native.lastError(), 'realpath', path);
  return decode(resolved.slice(0, c.strlen(resolved)), encoding);
}

// Takes two times in seconds, and keeps whole microseconds as libuv does.
function timespecs(...times) {
  return BigInt64Array.from(times.flatMap((time) => {
    const microseconds = Math.round(time * 1e6);
    const seconds = Math.floor(microseconds / 1e6);
    return [seconds, (microseconds - seconds * 1e6) * 1e3];
  }), BigInt);
}

const timeSetter = (flags) => (path, accessed, modified) => c.utimensat(AT_FDCWD, path, timespecs(accessed, modified), flags);
const ownerSetter = (flags) => (path, user, group) => c.fchownat(AT_FDCWD, path, user, group, flags);

class FileHandle extends Resource {
  constructor(fd) {
    super('FILEHANDLE');
    this.fd = fd;
  }

  close() {
    return perform(USE_PROMISES, () => close(this.fd));
  }
}

function internalModuleStat(path) {
  const type = typeOfPath(path);
  return type < 0 ? type : Number(type === S_IFDIR);
}

// Returns the number of the first candidate that is a file, in the order of the library's list.
function legacyMainResolve(folder, main, base) {
  const path = require('node:path');
  const indexes = ['/index.js', '/index.json', '/index.node'];
  const byMain = ['', '.js', '.json', '.node', ...indexes].map((ending) => main && path.resolve(folder, main) + ending);
  const found = [...byMain, ...indexes.map((index) => folder + index)].findIndex((file) => file && typeOfPath(file) === S_IFREG);
  if (found >= 0) return found;
  const importer = base?.startsWith('file:') ? require('node:internal/url').fileURLToPath(base) : '<base unknown>';
  throw coded('ERR_MODULE_NOT_FOUND', `Cannot find package '${path.resolve(folder, main ?? 'index.js')}' imported from ${importer}`);
}

function getFormatOfExtensionlessFile(path) {
  const { EXTENSIONLESS_FORMAT_JAVASCRIPT, EXTENSIONLESS_FORMAT_WASM } = binding('constants').internal;
  return files.readText(path)?.startsWith('\0asm') ? EXTENSIONLESS_FORMAT_WASM : EXTENSIONLESS_FORMAT_JAVASCRIPT;
}

module.exports = {
  ...copying,
  FSReqCallback,
  FileHandle,
  StatWatcher,
  getFormatOfExtensionlessFile,
  internalModuleStat,
  legacyMainResolve,
  read,
  readFileUtf8,
  writeFileUtf8,
  existsSync: (path) => c.access(forC(path), 0) === 0,

  access: withRequest(2, onPath('access', (path, mode) => c.access(path, validMode(mode)))),
  chmod: withRequest(2, onPath('chmod', c.chmod)),
  chown: withRequest(3, onPath('chown', ownerSetter(0))),
  close: withRequest(1, close),
  copyFile: withRequest(3, (from, to, mode) => copying.copyFile(from, to, validMode(mode))),
  fchmod: withRequest(2, onDescriptor('fchmod', c.fchmod)),
  fchown: withRequest(3, onDescriptor('fchown', c.fchown)),
  fdatasync: withRequest(1, onDescriptor('fdatasync', c.fsync)),
  fstat: withRequest(2, fstat),
  fsync: withRequest(1, onDescriptor('fsync', c.fsync)),
  ftruncate: withRequest(2, onDescriptor('ftruncate', c.ftruncate)),
  futimes: withRequest(3, onDescriptor('futime', (fd, accessed, modified) => c.futimens(fd, timespecs(accessed, modified)))),
  lchown: withRequest(3, onPath('lchown', ownerSetter(AT_SYMLINK_NOFOLLOW))),
  link: withRequest(2, onPaths('link', c.link)),
  lstat: withRequest(2, statter('lstat', AT_SYMLINK_NOFOLLOW)),
  lutimes: withRequest(3, onPath('lutime', timeSetter(AT_SYMLINK_NOFOLLOW))),
  mkdir: withRequest(3, mkdir),
  mkdtemp: withRequest(2, mkdtemp),
  open: withRequest(3, open),
  openFileHandle: withRequest(3, (path, flags, mode) => new FileHandle(open(path, flags, mode))),
  readBuffers: withRequest(3, readBuffers),
  readdir: withRequest(3, readdir),
  readlink: withRequest(2, readlink),
  realpath: withRequest(2, realpath),
  rename: withRequest(2, onPaths('rename', c.rename)),
  rmdir: withRequest(1, onPath('rmdir', c.rmdir)),
  stat: withRequest(2, statter('stat', 0)),
  statfs: withRequest(2, statfs),
  symlink: withRequest(3, onPaths('symlink', c.symlink)),
  unlink: withRequest(1, onPath('unlink', c.unlink)),
  utimes: withRequest(3, onPath('utime', timeSetter(0))),
  writeBuffer: withRequest(5, writeBuffer),
  writeBuffers: withRequest(3, (fd, buffers, position) => writeAt(fd, concatenate(buffers.map((buffer) => encode(buffer))), position)),
  writeString: withRequest(4, (fd, text, position, encoding) => writeAt(fd, encode(text, encoding), position)),
};
