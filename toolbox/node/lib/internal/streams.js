// Streams on descriptors, for process and fs.
const EventEmitter = load('events'), loop = load('internal/loop'), { check } = load('internal/errors');

// Returns what an emitter gives as events of one name, until it gives one of the other.
function iterate(emitter, each, last) {
  let queue = [], ended = false, wake = () => {};
  emitter.on(each, (item) => { queue.push(item); wake(); }).on(last, () => { ended = true; wake(); });
  return (async function* () {
    while (queue.length || !ended) {
      if (queue.length) yield* queue.splice(0);
      else await new Promise((resolve) => { wake = resolve; });
    }
  })();
}

class ReadStream extends EventEmitter {
  #decoder;
  #source;
  #owned;

  constructor(fd, owned) {
    super();
    this.fd = fd;
    this.#owned = owned;
    this.#source = { fd, onReady: () => this.#deliver() };
    this.on('newListener', (event) => {
      if (event === 'readable') throw load('internal/errors').unsupported('the event "readable"');
      if (event === 'data') this.resume();
    });
  }

  #deliver() {
    const buffer = Buffer.alloc(65536), size = check(native.read(this.fd, buffer, -1), 'read');
    const chunk = this.#decoder?.decode(buffer.subarray(0, size), { stream: size > 0 }) ?? buffer.subarray(0, size);
    if (chunk.length) this.emit('data', chunk);
    if (size > 0) return;
    this.pause().emit('end');
    this.destroy();
  }

  setEncoding(encoding) { this.#decoder = new TextDecoder(encoding, { ignoreBOM: true }); return this; }
  resume() { if (!this.destroyed) loop.sources.add(this.#source); return this; }
  pause() { loop.sources.delete(this.#source); return this; }
  pipe(to) { this.on('data', (chunk) => to.write(chunk)).on('end', () => to.fd > 2 && to.end()); return to; }
  [Symbol.asyncIterator]() { return iterate(this, 'data', 'end'); }

  destroy() {
    if (this.#owned && !this.destroyed) native.close(this.fd);
    this.destroyed = true;
    this.pause().emit('close');
  }
}

class WriteStream extends EventEmitter {
  constructor(fd) {
    super();
    this.fd = fd;
  }

  write(data, ...rest) {
    const callback = typeof rest.at(-1) === 'function' && rest.pop();
    if (typeof data === 'string' && !rest[0]) check(native.write(this.fd, data, -1), 'write');
    else load('fs').writeFileSync(this.fd, data, rest[0]);
    if (callback) loop.ticks.push(callback);
    return true;
  }

  end(...args) {
    if (typeof args.at(-1) === 'function') this.once('finish', args.pop());
    if (args[0] !== undefined) this.write(...args);
    if (this.fd > 2) native.close(this.fd);
    loop.ticks.push(() => this.emit('finish'), () => this.emit('close'));
    return this;
  }
}

module.exports = { ReadStream, WriteStream, iterate };
