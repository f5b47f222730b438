// Calls on paths that several bindings make.
'use strict';
const native = require('native');
const { decode } = require('./encodings');
const { check } = require('./errors');
const { AT_FDCWD, O_CLOEXEC, STAT_FIELDS } = require('./files');
const { concatenate } = require('./memory');

const { c } = native;
const O_DIRECTORY = 0o200000;
const NUL = Uint8Array.of(0);

// Linux's types of entries, and libuv's numbers for them.
const ENTRY_TYPES = { 8: 1, 4: 2, 10: 3, 1: 4, 12: 5, 2: 6, 6: 7 };

// A path is a string or bytes.
const forC = (path) => (typeof path === 'string' ? path : concatenate([path, NUL]));

// Returns the fields of Stats, or a negative errno.
function statFields(path, flags, fd = AT_FDCWD) {
  const fields = new Float64Array(STAT_FIELDS);
  return c.describe(fd, forC(path), flags, fields) || fields;
}

function parseEntries(bytes, size, encoding, entries) {
  const [LENGTH, TYPE, NAME] = [16, 18, 19];
  const base = native.addressOf(bytes);
  for (let at = 0; at < size; at += bytes[at + LENGTH] | bytes[at + LENGTH + 1] << 8) {
    const end = at + NAME + c.strlen(base + at + NAME);
    const key = native.decodeLatin1(bytes, at + NAME, end);
    if (key === '.' || key === '..') continue;
    const isUtf8 = encoding === undefined || encoding === 'utf8';
    const name = isUtf8 ? native.decodeUtf8(bytes, at + NAME, end) : decode(bytes.slice(at + NAME, end), encoding);
    entries.push({ key, name, type: ENTRY_TYPES[bytes[at + TYPE]] ?? 0 });
  }
}

const listing = new Uint8Array(32 << 10);

// Returns a folder's entries in the order of their bytes.
function listFolder(path, encoding, syscall) {
  const fd = check(c.open(forC(path), O_DIRECTORY | O_CLOEXEC, 0), syscall, path);
  const entries = [];
  try {
    for (let size; (size = check(c.list_folder(fd, listing, listing.length), syscall, path)) > 0;) {
      parseEntries(listing, size, encoding, entries);
    }
  } finally {
    c.close(fd);
  }
  return entries.sort((a, b) => (a.key < b.key ? -1 : 1));
}

module.exports = { forC, listFolder, statFields };
