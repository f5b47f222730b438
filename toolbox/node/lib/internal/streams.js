// The handles under net.Socket.
'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { makeCallback, untrack } = require('./callbacks');
const { encode } = require('./encodings');
const { O_CLOEXEC, O_NONBLOCK, writeAll } = require('./files');
const { Handle, Watch, later } = require('./loop');
const { concatenate } = require('./memory');

const { c } = native;
const { streamBaseState: state, kArrayBufferOffset, kBytesWritten, kLastWriteWasAsync, kReadBytesOrError } = binding('stream_wrap');
const { UV_EAGAIN, UV_EBADF, UV_ECANCELED, UV_ENOTSOCK, UV_ENOTSUP, UV_EOF } = binding('uv');
const SHUT_WR = 1;
const READ_SIZE = 64 << 10;

function complete(request, ...outcome) {
  makeCallback(request, request.oncomplete, ...outcome);
  untrack(request);
}

const completeLater = (request, ...outcome) => later(() => complete(request, ...outcome));

// A Stream is what the library reads and writes. A subclass has readStart, readStop, shutdown and
// send(bytes, done), which returns a negative errno, or 0 if all is sent, or else PENDING and calls done with a status later.
class Stream extends Handle {
  static PENDING = 1;

  isStreamBase = true; // TLS insists on it
  _consumed = true; // so that the HTTP server does not hand the stream to its parser
  bytesRead = 0;
  bytesWritten = 0;
  onread = undefined;
  // If it is set, this function gets what is read, or a negative errno, in place of the library.
  consumer = undefined;
  #userBuffer;

  useUserBuffer(buffer) {
    this.#userBuffer = buffer;
  }

  #tell(count, buffer, offset = 0) {
    state[kReadBytesOrError] = count;
    state[kArrayBufferOffset] = offset;
    return makeCallback(this, this.onread, buffer);
  }

  // Takes bytes, which it keeps, or a negative errno.
  receive(bytes) {
    if (typeof bytes !== 'number') this.bytesRead += bytes.length;
    if (this.consumer) return void this.consumer(bytes);
    if (typeof bytes === 'number') return void this.#tell(bytes, undefined);
    if (!this.#userBuffer) return void this.#tell(bytes.length, bytes.buffer, bytes.byteOffset);
    for (let rest = bytes; rest.length > 0 && !this.isClosed;) {
      const piece = rest.subarray(0, this.#userBuffer.length);
      this.#userBuffer.set(piece);
      rest = rest.subarray(piece.length);
      this.#userBuffer = this.#tell(piece.length, undefined) ?? this.#userBuffer;
    }
    return undefined;
  }

  #write(request, bytes, passedHandle) {
    const outcome = passedHandle ? UV_ENOTSUP : this.send(bytes, (status) => complete(request, status));
    this.bytesWritten += bytes.length;
    state[kBytesWritten] = bytes.length;
    state[kLastWriteWasAsync] = Number(outcome === Stream.PENDING);
    return Math.min(outcome, 0);
  }

  writeBuffer(request, buffer, handle) { return this.#write(request, encode(buffer), handle); }
  writeUtf8String(request, text, handle) { return this.#write(request, native.encodeUtf8(text), handle); }
  writeAsciiString(request, text) { return this.#write(request, encode(text, 'latin1')); }
  writeLatin1String(request, text) { return this.#write(request, encode(text, 'latin1')); }
  writeUcs2String(request, text) { return this.#write(request, encode(text, 'utf16le')); }

  writev(request, chunks, areBuffers) {
    const parts = [];
    for (let i = 0; i < chunks.length; i += areBuffers ? 1 : 2) parts.push(encode(chunks[i], chunks[i + 1]));
    return this.#write(request, concatenate(parts));
  }
}

const scratch = new Uint8Array(READ_SIZE);

// A DescriptorStream is a pipe, a socket or a terminal. An inherited one stays blocking, as others share it:
// it is read when it is ready, and written at once.
class DescriptorStream extends Stream {
  fd = -1;
  #watch;
  #isReading = false;
  #isListening = false;
  #isBlocking = false;
  #unsent = []; // each with its bytes, or with none for the end, and its function done

  get writeQueueSize() {
    return this.#unsent.reduce((size, { bytes }) => size + (bytes?.length ?? 0), 0);
  }

  open(fd) {
    this.fd = fd;
    this.#watch = new Watch(fd, () => (this.#isListening ? this.#accept() : this.#read()), () => this.#flush());
    return 0;
  }

  #update() {
    const wantsInput = this.#isReading || this.#isListening;
    this.#watch?.want(wantsInput, this.#unsent.length > 0);
    this.setActive(wantsInput);
  }

  setBlocking(isBlocking) {
    this.#isBlocking = isBlocking;
    return 0;
  }

  readStart() {
    this.#isReading = true;
    this.#update();
    return 0;
  }

  readStop() {
    this.#isReading = false;
    this.#update();
    return 0;
  }

  #read() {
    const count = c.read(this.fd, scratch, scratch.length);
    if (count === UV_EAGAIN) return;
    if (count <= 0) this.readStop();
    this.receive(count > 0 ? scratch.slice(0, count) : count || UV_EOF);
  }

  // Returns 0 when all of it is sent, UV_EAGAIN, or another errno.
  #attempt(item) {
    if (item.bytes === undefined) {
      const error = c.shutdown(this.fd, SHUT_WR);
      return error === UV_ENOTSOCK ? 0 : error;
    }
    if (this.#isBlocking) return writeAll(this.fd, item.bytes);
    const count = c.write(this.fd, item.bytes, item.bytes.length);
    if (count < 0) return count;
    item.bytes = item.bytes.subarray(count);
    return item.bytes.length > 0 ? UV_EAGAIN : 0;
  }

  // Without bytes it ends the sending side.
  send(bytes, done) {
    if (this.fd < 0) return UV_EBADF;
    const item = { bytes, done };
    const outcome = this.#unsent.length === 0 ? this.#attempt(item) : UV_EAGAIN;
    if (outcome !== UV_EAGAIN) return outcome;
    item.waiting = new Handle('WRITEWRAP'); // a write keeps the loop alive, even if its stream does not
    item.waiting.setActive(true);
    this.#unsent.push(item);
    this.#update();
    return Stream.PENDING;
  }

  #flush() {
    for (let outcome; this.#unsent.length > 0 && (outcome = this.#attempt(this.#unsent[0])) !== UV_EAGAIN;) {
      const { done, waiting } = this.#unsent.shift();
      waiting.close();
      this.#update();
      done(outcome);
    }
  }

  shutdown(request) {
    const outcome = this.send(undefined, (status) => complete(request, status));
    if (outcome !== Stream.PENDING) completeLater(request, outcome);
    return 0;
  }

  // A subclass that listens has newClient.
  listen(backlog) {
    const error = c.listen(this.fd, backlog);
    this.#isListening = error === 0;
    this.#update();
    return error;
  }

  #accept() {
    const fd = c.accept4(this.fd, null, null, O_CLOEXEC | O_NONBLOCK);
    if (fd === UV_EAGAIN) return;
    const client = fd < 0 ? undefined : this.newClient();
    client?.open(fd);
    makeCallback(this, this.onconnection, Math.min(fd, 0), client);
  }

  release() {
    const LAST_STANDARD = 2;
    for (const { done, waiting } of this.#unsent.splice(0)) {
      waiting.close(() => done(UV_ECANCELED));
    }
    this.#isListening = false;
    this.readStop();
    if (this.fd > LAST_STANDARD) c.close(this.fd);
    this.fd = -1;
  }
}

module.exports = { DescriptorStream, Stream, complete, completeLater };
