// package.json, as the module loaders read it.
'use strict';
const { binding } = require('../bindings');
const { coded } = require('../internal/errors');
const { readText } = require('../internal/files');

const packages = new Map(); // by path

const toPath = (location) => (location.startsWith('file:') ? require('node:internal/url').fileURLToPath(location) : location);
const textOf = (value) => (typeof value === 'string' ? value : undefined);
const mapOf = (value) => (typeof value === 'object' && value !== null ? JSON.stringify(value) : textOf(value));

function parse(text, path, isImport, base, specifier) {
  try {
    const parsed = JSON.parse(text.replace(/^\ufeff/, ''));
    if (typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed)) return parsed;
  } catch {
    // The error below is Node's.
  }
  const importing = isImport && base ? ` while importing "${specifier}" from ${toPath(base)}` : '';
  throw coded('ERR_INVALID_PACKAGE_CONFIG', `Invalid package config ${path}${importing}.`);
}

function readPackageJSON(path, ...importer) {
  if (packages.has(path)) return packages.get(path);
  const text = readText(path);
  if (text === undefined) return undefined;
  const { name, main, type, imports, exports } = parse(text, path, ...importer);
  const knownType = type === 'module' || type === 'commonjs' ? type : 'none';
  const fields = [textOf(name), textOf(main), knownType, mapOf(imports), mapOf(exports), path];
  packages.set(path, fields);
  return fields;
}

// Returns the fields of the nearest package, or else the last path that was tried.
function getPackageScopeConfig(location) {
  let folder = toPath(location);
  do {
    folder = folder.slice(0, Math.max(folder.lastIndexOf('/'), 0));
    const found = folder.endsWith('/node_modules') ? null : readPackageJSON(`${folder}/package.json`);
    if (found !== undefined) return found ?? `${folder}/package.json`;
  } while (folder !== '');
  return '/package.json';
}

function getPackageType(location) {
  const found = getPackageScopeConfig(location);
  return typeof found === 'string' || found[2] === 'none' ? undefined : found[2];
}

function setLazyPathHelpers(meta, url) {
  const filename = toPath(url);
  Object.assign(meta, { dirname: require('node:path').dirname(filename), filename });
}

module.exports = {
  getPackageScopeConfig,
  getPackageType,
  readPackageJSON,
  setLazyPathHelpers,
  getNearestParentPackageJSONType: getPackageType,
  // vsh keeps bytecode itself.
  enableCompileCache: () => [binding('modules').compileCacheStatus.indexOf('DISABLED')],
  getCompileCacheDir: () => '',
  flushCompileCache() {},
};
