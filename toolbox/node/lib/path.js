function checked(path) {
  if (typeof path !== 'string') throw load('internal/errors').wrongType('path', 'of type string', path);
  return path;
}

const isAbsolute = (path) => checked(path).startsWith('/');
const withoutSlashes = (path) => checked(path).replace(/\/+$/, '');

function partsOf(path) {
  const parts = [];
  for (const part of path.split('/')) {
    if (part === '..' && parts.length && parts.at(-1) !== '..') parts.pop();
    else if (part && part !== '.' && !(part === '..' && isAbsolute(path))) parts.push(part);
  }
  return parts;
}

function normalize(path) {
  const root = isAbsolute(path) ? '/' : '', rest = partsOf(path).join('/') || (root ? '' : '.');
  return root + rest + (rest && path.endsWith('/') ? '/' : '');
}

function resolve(...paths) {
  const from = paths.findLastIndex(isAbsolute);
  return `/${partsOf((from < 0 ? [native.getcwd(), ...paths] : paths.slice(from)).join('/')).join('/')}`;
}

function relative(from, to) {
  const [a, b] = [from, to].map((path) => partsOf(resolve(path)));
  let shared = 0;
  while (shared < a.length && a[shared] === b[shared]) shared++;
  return [...a.slice(shared).fill('..'), ...b.slice(shared)].join('/');
}

function basename(path, suffix) {
  const name = withoutSlashes(path).split('/').pop();
  return suffix && name.endsWith(suffix) && (name !== suffix || path === suffix) ? name.slice(0, -suffix.length) : name;
}

function dirname(path) {
  const cut = withoutSlashes(path).lastIndexOf('/');
  return cut > 0 ? path.slice(0, cut) : isAbsolute(path) ? '/' : '.';
}

function extname(path) {
  const name = basename(path), dot = name.lastIndexOf('.');
  return dot > 0 && name !== '..' ? name.slice(dot) : '';
}

function parse(path) {
  const root = isAbsolute(path) ? '/' : '', base = basename(path), ext = extname(path);
  return { root, dir: withoutSlashes(path).includes('/') ? dirname(path) : root, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format({ root = '', dir, base, name = '', ext = '' }) {
  base ||= name + (ext && !ext.startsWith('.') ? '.' : '') + ext;
  return !dir || dir === root ? root + base : `${dir}/${base}`;
}

module.exports = {
  sep: '/', delimiter: ':', isAbsolute, normalize, resolve, relative, basename, dirname, extname, parse, format,
  join: (...paths) => normalize(paths.filter(checked).join('/')),
};
module.exports.posix = module.exports;
