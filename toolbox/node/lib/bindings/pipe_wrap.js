'use strict';
const { c } = require('native');
const { binding } = require('../bindings');
const { AF_UNIX, SOCK_STREAM, newSocket } = require('../internal/addresses');
const { requestClass } = require('../internal/callbacks');
const { encode } = require('../internal/encodings');
const { O_NONBLOCK } = require('../internal/files');
const { concatenate } = require('../internal/memory');
const { DescriptorStream, completeLater } = require('../internal/streams');

const { constants } = binding('pipe_wrap');
const F_SETFL = 4;

class Pipe extends DescriptorStream {
  #isChannel;
  #boundPath;

  constructor(type) {
    super(type === constants.SERVER ? 'PIPESERVERWRAP' : 'PIPEWRAP');
    this.#isChannel = type === constants.IPC;
  }

  newClient() {
    return new Pipe(constants.SOCKET);
  }

  open(fd) {
    if (this.#isChannel) c.fcntl(fd, F_SETFL, O_NONBLOCK); // both ends may write much at once
    return super.open(fd);
  }

  #withPath(path, use) {
    const fd = newSocket(AF_UNIX, SOCK_STREAM);
    if (fd < 0) return fd;
    this.open(fd);
    const address = concatenate([Uint8Array.of(AF_UNIX, 0), encode(path)]);
    return use(fd, address, address.length);
  }

  bind(path) {
    const error = this.#withPath(path, c.bind);
    if (!error && !path.startsWith('\0')) this.#boundPath = path;
    return error;
  }

  connect(request, path) {
    completeLater(request, this.#withPath(path, c.connect), this, request, true, true);
    return 0;
  }

  // There is one user, so nobody else needs the right.
  fchmod() {
    return 0;
  }

  release() {
    if (this.#boundPath !== undefined) c.unlink(this.#boundPath);
    super.release();
  }
}

module.exports = { Pipe, PipeConnectWrap: requestClass('PIPECONNECTWRAP') };
