// Errors as Node shapes them.

// By Linux's number: the code and the text.
const systemErrors = {
  7: ['E2BIG', 'argument list too long'], 13: ['EACCES', 'permission denied'],
  11: ['EAGAIN', 'resource temporarily unavailable'], 9: ['EBADF', 'bad file descriptor'],
  16: ['EBUSY', 'resource busy or locked'], 17: ['EEXIST', 'file already exists'],
  27: ['EFBIG', 'file too large'], 22: ['EINVAL', 'invalid argument'],
  21: ['EISDIR', 'illegal operation on a directory'], 40: ['ELOOP', 'too many symbolic links encountered'],
  24: ['EMFILE', 'too many open files'], 36: ['ENAMETOOLONG', 'name too long'],
  2: ['ENOENT', 'no such file or directory'], 8: ['ENOEXEC', 'exec format error'],
  28: ['ENOSPC', 'no space left on device'], 20: ['ENOTDIR', 'not a directory'],
  39: ['ENOTEMPTY', 'directory not empty'], 1: ['EPERM', 'operation not permitted'],
  32: ['EPIPE', 'broken pipe'], 30: ['EROFS', 'read-only file system'], 29: ['ESPIPE', 'invalid seek'],
  3: ['ESRCH', 'no such process'], 18: ['EXDEV', 'cross-device link not permitted'],
};

// Returns what a native call gave, or throws its error.
function check(result, syscall, path, dest) {
  if (!(typeof result === 'number' && result < 0)) return result;
  const [code, text] = systemErrors[-result] ?? ['EIO', 'i/o error'];
  const names = (path === undefined ? '' : ` '${path}'`) + (dest === undefined ? '' : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${code}: ${text}, ${syscall}${names}`), { errno: result, code, syscall });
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
