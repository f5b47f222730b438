'use strict';
const { c } = require('native');
const { binding } = require('../bindings');
const addresses = require('../internal/addresses');
const { requestClass } = require('../internal/callbacks');
const { DescriptorStream, completeLater } = require('../internal/streams');

const { AF_INET, AF_INET6, SOCK_STREAM, SOL_SOCKET, SO_REUSEADDR, newSocket, packAddress, setOption, storeAddress } = addresses;
const { constants } = binding('tcp_wrap');
const { UV_EINVAL } = binding('uv');
const [IPPROTO_IPV6, IPV6_V6ONLY] = [41, 26];
const SO_LINGER = 13;

class TCP extends DescriptorStream {
  constructor(type) {
    super(type === constants.SERVER ? 'TCPSERVERWRAP' : 'TCPWRAP');
  }

  newClient() {
    return new TCP(constants.SOCKET);
  }

  // Calls a function with the socket, which it makes if need be, and an address.
  #withAddress(family, host, port, use) {
    const address = packAddress(family, host, port);
    if (address === undefined) return UV_EINVAL;
    const fd = this.fd < 0 ? newSocket(family, SOCK_STREAM) : this.fd;
    if (fd < 0) return fd;
    if (this.fd < 0) this.open(fd);
    return use(fd, address, address.length);
  }

  #bind(family, host, port, flags) {
    return this.#withAddress(family, host, port, (fd, ...address) => {
      setOption(fd, SOL_SOCKET, SO_REUSEADDR, 1);
      if (family === AF_INET6) setOption(fd, IPPROTO_IPV6, IPV6_V6ONLY, flags & constants.UV_TCP_IPV6ONLY);
      return c.bind(fd, ...address);
    });
  }

  // A connection within the shell is made or refused at once.
  #connect(request, family, host, port) {
    completeLater(request, this.#withAddress(family, host, port, c.connect), this, request, true, true);
    return 0;
  }

  bind(host, port, flags) { return this.#bind(AF_INET, host, port, flags); }
  bind6(host, port, flags) { return this.#bind(AF_INET6, host, port, flags); }
  connect(request, host, port) { return this.#connect(request, AF_INET, host, port); }
  connect6(request, host, port) { return this.#connect(request, AF_INET6, host, port); }
  getsockname(out) { return storeAddress(this.fd, c.getsockname, out); }
  getpeername(out) { return storeAddress(this.fd, c.getpeername, out); }

  // Nothing is delayed on the loopback, and no connection is lost unnoticed.
  setNoDelay() { return 0; }
  setKeepAlive() { return 0; }

  reset(callback) {
    c.setsockopt(this.fd, SOL_SOCKET, SO_LINGER, Int32Array.of(1, 0), 8);
    this.close(callback);
    return 0;
  }
}

module.exports = { TCP, TCPConnectWrap: requestClass('TCPCONNECTWRAP') };
