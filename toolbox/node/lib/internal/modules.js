// Finds and loads CommonJS and ES modules.
const builtins = ['assert', 'assert/strict', 'buffer', 'child_process', 'console', 'events', 'fs', 'fs/promises', 'module', 'os',
  'path', 'path/posix', 'perf_hooks', 'process', 'readline', 'timers', 'timers/promises', 'url', 'util'];
const absent = ['async_hooks', 'cluster', 'crypto', 'dgram', 'dns', 'http', 'http2', 'https', 'net', 'querystring', 'repl',
  'stream', 'string_decoder', 'tls', 'tty', 'v8', 'vm', 'worker_threads', 'zlib'];
const cache = Object.create(null);
let main;

const errors = () => load('internal/errors');
const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf('/'), 1));
const isFile = (path) => (native.stat(path)[1] & 0o170000) === 0o100000;
const readSource = (path) => load('fs').readFileSync(path, 'utf8').replace(/^\ufeff/, '');

function readJSON(path) {
  try {
    return JSON.parse(readSource(path));
  } catch (error) {
    error.message = `${path}: ${error.message}`;
    throw error;
  }
}

const packageAt = (dir) => (isFile(`${dir}/package.json`) ? readJSON(`${dir}/package.json`) : undefined);

function* upwards(dir) {
  for (; dir !== '/'; dir = folderOf(dir)) yield dir;
  yield '';
}

function findFile(path) {
  const asFile = (base) => ['', '.js', '.json'].map((end) => base + end).find(isFile);
  const asEntry = (entry) => entry && (asFile(`${path}/${entry}`) ?? asFile(`${path}/${entry}/index`));
  return asFile(path) ?? asEntry(packageAt(path)?.main) ?? asFile(`${path}/index`);
}

// Follows the "exports" of a package to a file name.
function exported(target, subpath, condition) {
  if (typeof target !== 'object' || target === null) return subpath === '.' ? target : undefined;
  for (const [key, value] of Object.entries(target)) {
    let found;
    if (key === subpath) found = exported(value, '.', condition);
    else if (Array.isArray(target) || [condition, 'node', 'default'].includes(key)) found = exported(value, subpath, condition);
    else if (key.includes('*') && !(subpath in target)) {
      const [before, after] = key.split('*');
      if (subpath.startsWith(before) && subpath.endsWith(after)) {
        found = exported(value, '.', condition)?.replaceAll('*', subpath.slice(before.length, subpath.length - after.length));
      }
    }
    if (found) return found;
  }
}

function findPackage(name, from, condition) {
  const [, own, rest] = /^((?:@[^/]+\/)?[^/]*)(.*)/s.exec(name);
  const folders = [...upwards(from)].map((dir) => `${dir}/node_modules`);
  for (const folder of folders.concat(process.env.NODE_PATH?.split(':') ?? [])) {
    const exports = packageAt(`${folder}/${own}`)?.exports;
    const found = findFile(exports ? `${folder}/${own}/${exported(exports, `.${rest}`, condition)}` : `${folder}/${name}`);
    if (found) return found;
  }
}

function resolve(name, from, condition = 'require') {
  const bare = name.replace(/^node:/, '');
  if (builtins.includes(bare)) return `node:${bare}`;
  if (bare !== name || absent.includes(bare.split('/')[0])) throw errors().unsupported(`the module ${name}`);
  if (name.startsWith('file:')) name = load('url').fileURLToPath(name);
  const dir = from.startsWith('/') ? folderOf(from) : native.getcwd();
  const found = /^(\.\.?(\/|$)|\/)/.test(name) ? findFile(load('path').resolve(dir, name)) : findPackage(name, dir, condition);
  if (!found) throw errors().coded(condition === 'import' ? 'ERR_MODULE_NOT_FOUND' : 'MODULE_NOT_FOUND', `Cannot find module '${name}'`);
  return native.realpath(found);
}

const compile = (source, path) =>
  native.evaluate(`(function (exports, require, module, __filename, __dirname) {${source.replace(/^#!/, '//')}\n})`, path);

// Reports whether a script has syntax that only an ES module may have.
function needsModule(source) {
  if (!/\b(import|export|await)\b/.test(source)) return false;
  try {
    compile(source, '');
    return false;
  } catch {
    return true;
  }
}

function isModule(path) {
  if (!path.startsWith('/') || /\.(cjs|json)$/.test(path)) return false;
  if (path.endsWith('.mjs')) return true;
  for (const dir of upwards(folderOf(path))) {
    const found = packageAt(dir);
    if (found?.type) return found.type === 'module';
    if (found) break;
  }
  return needsModule(readSource(path));
}

function requirePath(path, isMain) {
  if (path === 'node:assert/strict') return load('assert').strict;
  if (path === 'node:path/posix') return load('path');
  if (path.startsWith('node:')) return load(path.slice(5));
  if (cache[path]) return cache[path].exports;
  if (!isMain && isModule(path)) throw errors().coded('ERR_REQUIRE_ESM', `require() of ES Module ${path} not supported`);
  const module = cache[path] = { id: isMain ? '.' : path, path: folderOf(path), filename: path, exports: {}, loaded: false };
  if (isMain) main = module;
  try {
    if (path.endsWith('.json')) module.exports = readJSON(path);
    else compile(readSource(path), path).call(module.exports, module.exports, createRequire(path), module, path, module.path);
  } catch (error) {
    delete cache[path];
    throw error;
  }
  module.loaded = true;
  return module.exports;
}

function createRequire(from) {
  from = String(from).startsWith('file:') ? load('url').fileURLToPath(from) : from;
  const require = (name) => requirePath(resolve(name, from));
  return Object.assign(require, { cache, main, resolve: (name) => resolve(name, from).replace(/^node:.*/, name) });
}

native.resolveModule = (name, from) => resolve(name, from, 'import');

native.describeModule = (path, meta) => {
  const url = (file) => (file.startsWith('/') ? load('url').pathToFileURL(file).href : file);
  Object.defineProperty(meta, 'url', { get: () => url(path), enumerable: true });
  Object.assign(meta, { filename: path, dirname: folderOf(path), resolve: (name) => url(resolve(name, path, 'import')) });
  Object.defineProperty(meta, 'commonJS', { get: () => requirePath(path) });
};

// Any other module is shown to an importer as one that exports its properties.
native.moduleSource = (path) => {
  if (isModule(path)) return readSource(path);
  const names = Object.getOwnPropertyNames(Object(requirePath(path))).filter((name) => /^[\w$]+$/.test(name) && !/^(\d|default$|caller$|arguments$)/.test(name));
  return `const all = import.meta.commonJS; export default all;${names.map((name, i) => `const v${i} = all.${name}; export { v${i} as ${name} };`).join('')}`;
};

function runModule(source, path, checkOnly) {
  const loop = load('internal/loop'), done = native.evaluate(source, path, checkOnly ? 2 : 1);
  if (checkOnly) return;
  loop.unsettled = true;
  done.then(() => { loop.unsettled = false; }, (error) => {
    loop.unsettled = false;
    // QuickJS has rejected a promise of its own too.
    for (const [promise, reason] of loop.rejected) if (reason === error) loop.rejected.delete(promise);
    loop.ticks.push(() => { throw error; });
  });
}

function runFile(name, checkOnly) {
  const path = resolve(name, '/');
  if (isModule(path)) runModule(readSource(path), path, checkOnly);
  else if (checkOnly) compile(readSource(path), path);
  else requirePath(path, true);
}

module.exports = { builtins, compile, createRequire, needsModule, runFile, runModule };
