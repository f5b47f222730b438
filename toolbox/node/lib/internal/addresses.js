// Sockets and their addresses.
'use strict';
const native = require('native');
const { O_CLOEXEC, O_NONBLOCK } = require('./files');
const { textIn } = require('./memory');

const { c } = native;
const [AF_UNIX, AF_INET, AF_INET6] = [1, 2, 10];
const [SOCK_STREAM, SOCK_DGRAM] = [1, 2];
const [SOL_SOCKET, SO_REUSEADDR] = [1, 2];
const LAYOUTS = { [AF_INET]: { size: 16, host: 4 }, [AF_INET6]: { size: 28, host: 8 } };
const LARGEST_ADDRESS = 128;

const newSocket = (family, type) => c.socket(family, type | O_CLOEXEC | O_NONBLOCK, 0);
const setOption = (fd, level, name, value) => c.setsockopt(fd, level, name, Int32Array.of(value), 4);

// Returns a struct sockaddr, or undefined if the host is no address of that family.
function packAddress(family, host, port) {
  const bytes = new Uint8Array(LAYOUTS[family].size);
  bytes.set([family, 0, port >> 8, port]);
  return c.inet_pton(family, host.replace(/%.*/, ''), bytes.subarray(LAYOUTS[family].host)) === 1 ? bytes : undefined;
}

// Returns nothing of an address that is not the Internet's.
function unpackAddress(bytes) {
  const [family] = bytes;
  if (!(family in LAYOUTS)) return {};
  const text = new Uint8Array(LARGEST_ADDRESS);
  c.inet_ntop(family, bytes.subarray(LAYOUTS[family].host), text, text.length);
  return { address: textIn(text), family: family === AF_INET ? 'IPv4' : 'IPv6', port: bytes[2] << 8 | bytes[3] };
}

// Takes getsockname or getpeername. It returns an address, or a negative errno.
function addressOf(fd, ask) {
  const bytes = new Uint8Array(LARGEST_ADDRESS);
  return ask(fd, bytes, Uint32Array.of(bytes.length)) || unpackAddress(bytes);
}

// Fills an object with an address, as the library asks for it.
function storeAddress(fd, ask, out) {
  const found = addressOf(fd, ask);
  if (typeof found === 'number') return found;
  Object.assign(out, found);
  return 0;
}

module.exports = {
  AF_INET,
  AF_INET6,
  AF_UNIX,
  LARGEST_ADDRESS,
  SOCK_DGRAM,
  SOCK_STREAM,
  SOL_SOCKET,
  SO_REUSEADDR,
  addressOf,
  newSocket,
  packAddress,
  setOption,
  storeAddress,
  unpackAddress,
};
