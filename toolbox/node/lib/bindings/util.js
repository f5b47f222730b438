'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { typeOfDescriptor } = require('../internal/files');
const { currentCallSites } = require('../internal/stack');

const { c } = native;
const { constants } = binding('util');
const [TCP, TTY, , FILE, PIPE, UNKNOWN] = [0, 1, 2, 3, 4, 5];

function guessHandleType(fd) {
  const { S_IFIFO, S_IFSOCK, S_IFREG, S_IFCHR } = binding('constants').fs;
  const type = typeOfDescriptor(fd);
  if (c.isatty(fd)) return TTY;
  if (type === S_IFREG || type === S_IFCHR) return FILE;
  if (type === S_IFSOCK) return require('../internal/addresses').addressOf(fd, c.getsockname).family ? TCP : PIPE;
  return type === S_IFIFO ? PIPE : UNKNOWN;
}

function getOwnNonIndexProperties(object, filter) {
  const keys = native.namedKeys(native.proxyParts(object)?.[0] ?? object, filter & constants.ONLY_ENUMERABLE);
  const names = keys.filter((key) => typeof key === 'string');
  return filter & constants.SKIP_SYMBOLS ? names : [...names, ...keys.filter((key) => typeof key === 'symbol')];
}

function getConstructorName(object) {
  const name = Object.getPrototypeOf(object)?.constructor?.name;
  return name || Object.prototype.toString.call(object).slice('[object '.length, -1);
}

function defineLazyProperties(target, id, keys, enumerable = true) {
  for (const key of keys) {
    const set = (value) => Object.defineProperty(target, key, { value, writable: true, configurable: true, enumerable });
    const get = () => set(require(`node:${id}`)[key])[key];
    Object.defineProperty(target, key, { get, set, configurable: true, enumerable });
  }
}

function isInsideNodeModules(frameLimit = 100, otherwise = false) {
  const files = currentCallSites(frameLimit).map((site) => site.getFileName());
  return files.find((file) => file && !file.startsWith('node:'))?.includes('/node_modules/') ?? otherwise;
}

// The first frame is that of the library's function.
const getCallSites = (count) => currentCallSites(count + 1).slice(1).map((site) => ({
  functionName: site.getFunctionName() ?? '',
  scriptId: '0',
  scriptName: site.getFileName() ?? '',
  lineNumber: site.getLineNumber(),
  columnNumber: site.getColumnNumber(),
  column: site.getColumnNumber(),
}));

function getCallerLocation() {
  const site = currentCallSites(2)[1];
  return site?.getFileName() ? [site.getLineNumber(), site.getColumnNumber(), site.getFileName()] : undefined;
}

module.exports = {
  defineLazyProperties,
  getCallSites,
  getCallerLocation,
  getConstructorName,
  getOwnNonIndexProperties,
  guessHandleType,
  isInsideNodeModules,
  getPromiseDetails: (promise) => native.promiseDetails(promise),
  getProxyDetails: (value, withHandler = true) => (withHandler ? native.proxyParts(value) : native.proxyParts(value)?.[0]),
  previewEntries: (value, withKind) => (withKind ? native.entriesOf(value) : native.entriesOf(value)[0]),
  parseEnv: (text) => require('../internal/dotenv')(text),
  sleep: (milliseconds) => void c.poll(null, 0, milliseconds),
};
