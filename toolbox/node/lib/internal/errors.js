// Errors as Node shapes them.

// By WASI's number: the code, Linux's number, and the text.
const systemErrors = {
  1: ['E2BIG', 7, 'argument list too long'], 2: ['EACCES', 13, 'permission denied'],
  6: ['EAGAIN', 11, 'resource temporarily unavailable'], 8: ['EBADF', 9, 'bad file descriptor'],
  10: ['EBUSY', 16, 'resource busy or locked'], 20: ['EEXIST', 17, 'file already exists'],
  22: ['EFBIG', 27, 'file too large'], 28: ['EINVAL', 22, 'invalid argument'],
  31: ['EISDIR', 21, 'illegal operation on a directory'], 32: ['ELOOP', 40, 'too many symbolic links encountered'],
  33: ['EMFILE', 24, 'too many open files'], 37: ['ENAMETOOLONG', 36, 'name too long'],
  44: ['ENOENT', 2, 'no such file or directory'], 45: ['ENOEXEC', 8, 'exec format error'],
  51: ['ENOSPC', 28, 'no space left on device'], 54: ['ENOTDIR', 20, 'not a directory'],
  55: ['ENOTEMPTY', 39, 'directory not empty'], 63: ['EPERM', 1, 'operation not permitted'],
  64: ['EPIPE', 32, 'broken pipe'], 69: ['EROFS', 30, 'read-only file system'], 70: ['ESPIPE', 29, 'invalid seek'],
  71: ['ESRCH', 3, 'no such process'], 75: ['EXDEV', 18, 'cross-device link not permitted'],
};

// Returns what a native call gave, or throws its error.
function check(result, syscall, path, dest) {
  if (!(typeof result === 'number' && result < 0)) return result;
  const [code, errno, text] = systemErrors[-result] ?? ['EIO', 5, 'i/o error'];
  const names = (path === undefined ? '' : ` '${path}'`) + (dest === undefined ? '' : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${code}: ${text}, ${syscall}${names}`), { errno: -errno, code, syscall });
  if (path !== undefined) error.path = path;
  if (dest !== undefined) error.dest = dest;
  throw error;
}

const coded = (code, message, Type = Error) => Object.assign(new Type(message), { code });
const unsupported = (what) => coded('ERR_VSH_UNSUPPORTED', `${what} is not supported in vsh, whose node is QuickJS with a part of Node's library`);
const wrongType = (name, wanted, value) =>
  coded('ERR_INVALID_ARG_TYPE', `The "${name}" argument must be ${wanted}. Received ${load('util').inspect(value)}`, TypeError);

function refuseOptions(owner, options, ...names) {
  for (const name of names) if (options?.[name]) throw unsupported(`the option ${name} of ${owner}`);
}

// Makes each of the names, which Node has and vsh lacks, fail when it is used.
function lacking(object, owner, names) {
  for (const name of names.split(' ')) {
    const value = function () { throw unsupported(`${owner}.${name}`); };
    Object.defineProperty(object, name, { value, writable: true, configurable: true });
  }
  return object;
}

module.exports = { check, coded, unsupported, wrongType, refuseOptions, lacking };
