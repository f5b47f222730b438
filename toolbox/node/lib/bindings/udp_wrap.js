'use strict';
const { c } = require('native');
const { binding } = require('../bindings');
const addresses = require('../internal/addresses');
const { makeCallback, requestClass } = require('../internal/callbacks');
const { Handle, Watch } = require('../internal/loop');
const { concatenate, toBuffer } = require('../internal/memory');

const { AF_INET, AF_INET6, LARGEST_ADDRESS, SOCK_DGRAM, newSocket, packAddress, storeAddress, unpackAddress } = addresses;
const { UV_EAGAIN, UV_EINVAL, UV_ENOTSUP } = binding('uv');
const LARGEST_DATAGRAM = 64 << 10;

class UDP extends Handle {
  fd = -1;
  #watch;

  constructor() {
    super('UDPWRAP');
  }

  #withAddress(family, host, port, use) {
    const address = packAddress(family, host, port);
    if (address === undefined) return UV_EINVAL;
    if (this.fd < 0) this.fd = newSocket(family, SOCK_DGRAM);
    return this.fd < 0 ? this.fd : use(this.fd, address, address.length);
  }

  // The library takes a positive result as one more than the number of bytes that were sent at once.
  #send(family, chunks, port, host) {
    const bytes = concatenate(chunks);
    const sendTo = (fd, address, size) => c.sendto(fd, bytes, bytes.length, 0, address, size);
    const sent = typeof host === 'string' ? this.#withAddress(family, host, port, sendTo) : sendTo(this.fd, null, 0);
    return sent < 0 ? sent : sent + 1;
  }

  #receive() {
    const [bytes, sender] = [new Uint8Array(LARGEST_DATAGRAM), new Uint8Array(LARGEST_ADDRESS)];
    const count = c.recvfrom(this.fd, bytes, bytes.length, 0, sender, Uint32Array.of(sender.length));
    if (count === UV_EAGAIN) return;
    makeCallback(this, this.onmessage, count, this, toBuffer(bytes.slice(0, Math.max(count, 0))), unpackAddress(sender));
  }

  #setReceiving(isReceiving) {
    this.#watch ??= new Watch(this.fd, () => this.#receive());
    this.#watch.want(isReceiving);
    this.setActive(isReceiving);
    return 0;
  }

  bind(host, port) { return this.#withAddress(AF_INET, host, port, c.bind); }
  bind6(host, port) { return this.#withAddress(AF_INET6, host, port, c.bind); }
  connect(host, port) { return this.#withAddress(AF_INET, host, port, c.connect); }
  connect6(host, port) { return this.#withAddress(AF_INET6, host, port, c.connect); }
  send(request, chunks, count, port, host) { return this.#send(AF_INET, chunks, port, host); }
  send6(request, chunks, count, port, host) { return this.#send(AF_INET6, chunks, port, host); }
  recvStart() { return this.#setReceiving(true); }
  recvStop() { return this.#setReceiving(false); }
  getsockname(out) { return storeAddress(this.fd, c.getsockname, out); }
  getpeername(out) { return storeAddress(this.fd, c.getpeername, out); }
  getSendQueueSize() { return 0; }
  getSendQueueCount() { return 0; }

  release() {
    this.recvStop();
    if (this.fd >= 0) c.close(this.fd);
  }
}

const NEEDS_A_NETWORK = `addMembership addSourceSpecificMembership disconnect dropMembership dropSourceSpecificMembership setBroadcast
  setMulticastInterface setMulticastLoopback setMulticastTTL setTTL`;
for (const name of NEEDS_A_NETWORK.split(/\s+/)) UDP.prototype[name] = () => UV_ENOTSUP;

module.exports = { UDP, SendWrap: requestClass('UDPSENDWRAP') };
