'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { reap, spawn } = require('../internal/children');
const { POLLIN, POLLOUT } = require('../internal/files');
const { now } = require('../internal/loop');
const { bytesOf, concatenate, toBuffer } = require('../internal/memory');

const { c } = native;
const { UV_EAGAIN, UV_ENOBUFS, UV_ETIMEDOUT } = binding('uv');
const { SIGTERM } = binding('constants').os.signals;
const CHECK_INTERVAL = 5;

// An Exchange feeds a child and collects its output.
class Exchange {
  #pipes = [];
  #room;
  #scratch = new Uint8Array(64 << 10);

  constructor(stdio, parentEnds, maxBuffer) {
    this.#room = maxBuffer ?? Infinity;
    this.output = stdio.map((entry, i) => (i in parentEnds && entry.writable ? [] : null));
    parentEnds.forEach((fd, i) => {
      const parts = this.output[i];
      this.#pipes.push({ fd, parts, unsent: parts ? undefined : bytesOf(stdio[i].input ?? new ArrayBuffer(0)) });
    });
  }

  get isOver() {
    return this.#pipes.length === 0;
  }

  // Returns a negative errno, or whether the pipe is still of use.
  #serve(pipe) {
    const { fd, parts, unsent } = pipe;
    const count = parts ? c.read(fd, this.#scratch, this.#scratch.length) : c.write(fd, unsent, unsent.length);
    if (count === UV_EAGAIN) return true;
    if (count <= 0) return count || false;
    if (!parts) return (pipe.unsent = unsent.subarray(count)).length > 0;
    parts.push(this.#scratch.slice(0, count));
    this.#room -= count;
    return this.#room < 0 ? UV_ENOBUFS : true;
  }

  // Waits for the pipes, and serves those that are ready. It returns 0 or a negative errno.
  step(timeout) {
    const entries = Int32Array.from(this.#pipes.flatMap(({ fd, parts }) => [fd, parts ? POLLIN : POLLOUT]));
    c.poll(entries, this.#pipes.length, timeout);
    let error = 0;
    this.#pipes = this.#pipes.filter((pipe, i) => {
      const outcome = entries[2 * i + 1] >>> 16 === 0 || this.#serve(pipe);
      if (outcome < 0) error ||= outcome;
      if (outcome !== true) c.close(pipe.fd);
      return outcome === true;
    });
    return error;
  }

  close() {
    for (const { fd } of this.#pipes.splice(0)) c.close(fd);
  }
}

function spawnSync(options) {
  const { pid, parentEnds } = spawn(options);
  const exchange = new Exchange(options.stdio, parentEnds, options.maxBuffer);
  if (pid < 0) {
    exchange.close();
    return { error: pid, status: null, signal: null, output: null, pid: 0 };
  }
  const deadline = options.timeout > 0 ? now() + options.timeout : Infinity;
  let error = 0;
  let end;
  while (end === undefined) {
    const left = Math.max(deadline - now(), 0);
    let failure = 0;
    if (!exchange.isOver) failure = exchange.step(left === Infinity ? -1 : left);
    else if ((end = reap(pid, left === Infinity)) === undefined) exchange.step(Math.min(left, CHECK_INTERVAL));
    if (end === undefined && left === 0) failure = UV_ETIMEDOUT;
    error ||= failure;
    if (failure === UV_ETIMEDOUT || failure === UV_ENOBUFS) {
      c.kill(pid, options.killSignal ?? SIGTERM);
      exchange.close();
      end = reap(pid, true);
    }
  }
  const output = exchange.output.map((parts) => parts && toBuffer(concatenate(parts)));
  return { ...(error ? { error } : {}), status: end.signal ? null : end.code, signal: end.signal ?? null, output, pid };
}

module.exports = { spawn: spawnSync };
