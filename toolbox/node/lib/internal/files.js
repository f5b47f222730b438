// The synchronous calls of fs, from which it makes the others.
const { check, coded, refuseOptions, unsupported, wrongType } = load('internal/errors');

const kinds = { isFile: 8, isDirectory: 4, isSymbolicLink: 10, isFIFO: 1, isCharacterDevice: 2, isBlockDevice: 6, isSocket: 12 };
const fields = ['dev', 'mode', 'nlink', 'uid', 'gid', 'rdev', 'blksize', 'ino', 'size', 'blocks', 'atimeMs', 'mtimeMs', 'ctimeMs', 'birthtimeMs'];
const modes = new WeakMap();

class Stats {
  constructor(values) {
    fields.forEach((name, i) => { this[name] = values[i]; });
    for (const time of ['atime', 'mtime', 'ctime', 'birthtime']) this[time] = new Date(Math.round(this[`${time}Ms`]));
  }
}

class Dirent {
  constructor(name, parentPath, mode) {
    modes.set(Object.assign(this, { name, parentPath, path: parentPath }), mode);
  }
}

for (const [name, kind] of Object.entries(kinds)) {
  Stats.prototype[name] = Dirent.prototype[name] = function () { return (this.mode ?? modes.get(this)) >> 12 === kind; };
}

function pathOf(path) {
  if (path instanceof Uint8Array) path = native.decode(path);
  else if (path?.protocol) path = load('url').fileURLToPath(path);
  if (typeof path !== 'string' || path.includes('\0')) throw wrongType('path', 'a string without null bytes, a Buffer or a URL', path);
  return path;
}

const optionsOf = (options) => (typeof options === 'string' ? { encoding: options } : options ?? {});
const modeOf = (mode) => (typeof mode === 'string' ? parseInt(mode, 8) : mode);
const microseconds = (time) => (time instanceof Date ? time * 1e3 : time * 1e6);
const onPath = (call, path, ...args) => check(native[call](pathOf(path), ...args), call, pathOf(path));
const onPaths = (call) => (from, to) => void check(native[call](pathOf(from), pathOf(to)), call, pathOf(from), pathOf(to));

function bytesOf(data, encoding) {
  if (typeof data === 'string') return Buffer.from(data, encoding);
  if (!ArrayBuffer.isView(data)) throw wrongType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

function open(path, flags = 'r', mode = 0o666) {
  if (typeof flags !== 'string') throw unsupported('opening with flags as a number');
  return onPath('open', path, flags, modeOf(mode));
}

function using(file, flags, mode, use) {
  if (typeof file === 'number') return use(file);
  const fd = open(file, flags, mode);
  try {
    return use(fd);
  } finally {
    native.close(fd);
  }
}

function transfer(call, fd, buffer, ...rest) {
  const given = typeof rest[0] === 'object' && rest[0] ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const part = bytesOf(buffer).subarray(given.offset ?? 0).subarray(0, given.length ?? undefined);
  return check(native[call](fd, part, given.position ?? -1), call);
}

const statter = (call) => (path, options) => {
  refuseOptions(call, options, 'bigint');
  return options?.throwIfNoEntry === false && native[call](pathOf(path)) === -2 ? undefined : new Stats(onPath(call, path));
};
const stat = statter('stat'), lstat = statter('lstat');
const existing = (path) => lstat(path, { throwIfNoEntry: false });

function readFile(file, options) {
  const { encoding, flag } = optionsOf(options);
  return using(file, flag, undefined, (fd) => {
    let all = Buffer.alloc((native.fstat(fd)[8] || 65535) + 1), size = 0;
    for (let count; (count = check(native.read(fd, all.subarray(size), -1), 'read'));) {
      if ((size += count) === all.length) all = Buffer.concat([all], 2 * size);
    }
    return encoding ? all.toString(encoding, 0, size) : Buffer.from(all.subarray(0, size));
  });
}

function writeFile(file, data, options) {
  const { encoding, flag = 'w', mode } = optionsOf(options);
  let rest = bytesOf(data, encoding);
  using(file, flag, mode, (fd) => { while (rest.length) rest = rest.subarray(transfer('write', fd, rest)); });
}

function readdir(path, options) {
  const { withFileTypes, recursive } = optionsOf(options), found = [], folders = [''];
  for (const folder of folders) {
    const parent = folder ? load('path').join(pathOf(path), folder) : pathOf(path);
    for (const name of check(native.readdir(parent), 'scandir', parent).slice(2)) {
      const entry = (withFileTypes || recursive) && new Dirent(name, parent, native.lstat(`${parent}/${name}`)[1]);
      const relative = folder ? `${folder}/${name}` : name;
      found.push(withFileTypes ? entry : relative);
      if (recursive && entry.isDirectory()) folders.push(relative);
    }
  }
  return found;
}

function mkdir(path, options) {
  const { recursive, mode = 0o777 } = typeof options === 'object' ? options ?? {} : { mode: options };
  if (!recursive) return void onPath('mkdir', path, modeOf(mode));
  if (native.stat(pathOf(path))[1] >> 12 === kinds.isDirectory) return undefined;
  const parent = load('path').dirname(pathOf(path)), first = existing(parent) ? undefined : mkdir(parent, options);
  onPath('mkdir', path, modeOf(mode));
  return first ?? load('path').resolve(pathOf(path));
}

function rm(path, { recursive, force } = {}) {
  const info = force ? existing(path) : lstat(path);
  if (!info?.isDirectory()) return void (info && onPath('unlink', path));
  if (!recursive) throw coded('ERR_FS_EISDIR', `Path is a directory: rm returned EISDIR (is a directory) ${path}`);
  for (const name of readdir(path)) rm(`${pathOf(path)}/${name}`, { recursive, force });
  onPath('rmdir', path);
}

function copyFile(from, to, exclusive) {
  writeFile(to, readFile(from), { flag: exclusive & 1 ? 'wx' : 'w' });
  onPath('chmod', to, stat(from).mode);
}

function cp(from, to, options = {}) {
  refuseOptions('cp', options, 'dereference', 'errorOnExist', 'preserveTimestamps');
  [from, to] = [pathOf(from), pathOf(to)];
  const path = load('path'), info = lstat(from);
  if (options.filter?.(from, to) === false) return;
  if (`${path.resolve(to)}/`.startsWith(`${path.resolve(from)}/`)) throw coded('ERR_FS_CP_EINVAL', `Cannot copy ${from} to itself or a subdirectory of itself`);
  if (info.isDirectory() && !options.recursive) throw coded('ERR_FS_EISDIR', `Recursive option is required to copy the directory ${from}`);
  mkdir(info.isDirectory() ? to : path.dirname(to), { recursive: true });
  if (info.isDirectory()) readdir(from).forEach((name) => cp(path.join(from, name), path.join(to, name), options));
  else if (info.isSymbolicLink()) onPaths('symlink')(path.resolve(path.dirname(from), onPath('readlink', from)), to);
  else if (options.force !== false || !existing(to)) copyFile(from, to);
}

const calls = {
  open, stat, lstat, readFile, writeFile, readdir, mkdir, rm, copyFile, cp,
  link: onPaths('link'),
  rename: onPaths('rename'),
  symlink: onPaths('symlink'),
  access: (path, mode = 0) => void onPath('access', path, mode),
  appendFile: (file, data, options) => writeFile(file, data, { flag: 'a', ...optionsOf(options) }),
  chmod: (path, mode) => void onPath('chmod', path, modeOf(mode)),
  close: (fd) => void check(native.close(fd), 'close'),
  fstat: (fd) => new Stats(check(native.fstat(fd), 'fstat')),
  fsync: (fd) => void check(native.fstat(fd), 'fsync'),
  ftruncate: (fd, size = 0) => void check(native.ftruncate(fd, size), 'ftruncate'),
  read: (...args) => transfer('read', ...args),
  readlink: (path) => onPath('readlink', path),
  realpath: (path) => onPath('realpath', path),
  rmdir: (path, options) => (options?.recursive ? rm(path, options) : void onPath('rmdir', path)),
  truncate: (path, size) => using(path, 'r+', undefined, (fd) => calls.ftruncate(fd, size)),
  unlink: (path) => void onPath('unlink', path),
  utimes: (path, atime, mtime) => void onPath('utimes', path, microseconds(atime), microseconds(mtime)),
  write: (fd, data, ...rest) => (typeof data === 'string' ? transfer('write', fd, bytesOf(data, rest[1]), { position: rest[0] }) : transfer('write', fd, data, ...rest)),
  mkdtemp(prefix) {
    const path = prefix + Math.random().toString(36).slice(2, 8);
    mkdir(path, 0o700);
    return path;
  },
};

module.exports = { calls, Stats, Dirent, optionsOf, constants: { F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1, COPYFILE_EXCL: 1 } };
