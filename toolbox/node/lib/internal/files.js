// Reading and writing before Node's library has started, or where it must not be involved.
'use strict';
const native = require('native');

const { c } = native;
const AT_FDCWD = -100;
const AT_SYMLINK_NOFOLLOW = 0x100;
const AT_EMPTY_PATH = 0x1000;
const O_CLOEXEC = 0o2000000;
const EAGAIN = -11;
const POLLIN = 1;
const POLLOUT = 4;
const STAT_FIELDS = 18;
const MODE = 1;
const SIZE = 8;
const scratch = new Float64Array(STAT_FIELDS);

// Reports whether a descriptor is ready, waiting for that unless the timeout is 0.
function isReady(fd, events, timeout) {
  return c.poll(Int32Array.of(fd, events), 1, timeout) > 0;
}

// Returns the rest of what a descriptor holds, or a negative errno.
function readRest(fd) {
  const LEAST_ROOM = 4096;
  let bytes = new Uint8Array((c.describe(fd, '', AT_EMPTY_PATH, scratch) < 0 ? 0 : scratch[SIZE]) + LEAST_ROOM);
  for (let length = 0; ;) {
    if (length === bytes.length) bytes = new Uint8Array(bytes.buffer.transfer(2 * length));
    const count = c.read(fd, native.addressOf(bytes) + length, bytes.length - length);
    if (count === EAGAIN) isReady(fd, POLLIN, -1);
    else if (count <= 0) return count < 0 ? count : bytes.subarray(0, length);
    else length += count;
  }
}

// Returns undefined if the file cannot be read.
function readText(path) {
  const fd = c.open(path, O_CLOEXEC, 0);
  if (fd < 0) return undefined;
  const bytes = readRest(fd);
  c.close(fd);
  return typeof bytes === 'number' ? undefined : native.decodeUtf8(bytes);
}

// Returns 0 or a negative errno.
function writeAll(fd, bytes) {
  for (let done = 0; done < bytes.length;) {
    const count = c.write(fd, native.addressOf(bytes) + done, bytes.length - done);
    if (count === EAGAIN) isReady(fd, POLLOUT, -1);
    else if (count < 0) return count;
    else done += count;
  }
  return 0;
}

// Each returns the bits of a mode that give a file's type, or a negative errno.
const typeOfPath = (path) => c.describe(AT_FDCWD, path, 0, scratch) || scratch[MODE] & 0o170000;
const typeOfDescriptor = (fd) => c.describe(fd, '', AT_EMPTY_PATH, scratch) || scratch[MODE] & 0o170000;

module.exports = {
  AT_EMPTY_PATH,
  AT_FDCWD,
  AT_SYMLINK_NOFOLLOW,
  O_CLOEXEC,
  O_NONBLOCK: 0o4000,
  POLLIN,
  POLLOUT,
  STAT_FIELDS,
  isReady,
  readRest,
  readText,
  typeOfDescriptor,
  typeOfPath,
  writeAll,
  exists: (path) => c.access(path, 0) === 0,
  readJSON: (path) => JSON.parse(readText(path)),
  printOutput: (text) => writeAll(1, native.encodeUtf8(text)),
  printError: (text) => writeAll(2, native.encodeUtf8(text)),
};
