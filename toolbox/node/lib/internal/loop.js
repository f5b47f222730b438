// The event loop, with libuv's phases: timers, input and output, immediates, and the closing of handles.
'use strict';
const native = require('native');
const { Resource, makeCallback, untrack } = require('./callbacks');
const { POLLIN, POLLOUT } = require('./files');
const lingering = require('./lingering');

const { c } = native;
const MONOTONIC = 1;
const IMMEDIATE_COUNT = 0;
const IMMEDIATE_REF_COUNT = 1;
const HAS_OUTSTANDING = 2;
const POLL_TROUBLE = 0x38; // an error, a hang-up or a bad descriptor

const timers = { origin: 0, due: Infinity, keepAlive: false, run: undefined, runImmediates: undefined, immediateInfo: undefined };
const holders = new Set(); // what keeps the loop alive
const watches = new Set();
let finished = []; // requests that will be answered in the next turn
let answerable = []; // and those that will in this one
let closing = [];
let hasRun = false;

const now = () => Math.floor(native.clock(MONOTONIC) - timers.origin);

// Work is done when it is asked for, but its result comes later, as if from another thread.
const later = (task) => void finished.push(task);

// A Watch calls its functions when a descriptor is ready. It does not keep the loop alive.
class Watch {
  #events = 0;

  constructor(fd, onReadable, onWritable) {
    this.fd = fd;
    this.onReadable = onReadable;
    this.onWritable = onWritable;
  }

  get events() {
    return this.#events;
  }

  want(reading, writing = false) {
    this.#events = (reading ? POLLIN : 0) | (writing ? POLLOUT : 0);
    if (this.#events) watches.add(this);
    else watches.delete(this);
  }
}

// A Handle keeps the loop alive while it is active and referenced.
class Handle extends Resource {
  #isActive = false;
  #isReferenced = true;
  #isClosed = false;

  get isClosed() {
    return this.#isClosed;
  }

  #update() {
    if (this.#isActive && this.#isReferenced && !this.#isClosed) holders.add(this);
    else holders.delete(this);
  }

  setActive(isActive) {
    this.#isActive = isActive;
    this.#update();
  }

  ref() {
    this.#isReferenced = true;
    this.#update();
  }

  unref() {
    this.#isReferenced = false;
    this.#update();
  }

  hasRef() {
    return this.#isReferenced && !this.#isClosed;
  }

  // A subclass gives up here what it holds.
  release() {}

  close(callback) {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#update();
    this.release();
    closing.push(() => {
      if (typeof callback === 'function') makeCallback(this, callback);
      untrack(this);
    });
  }
}

const hasWork = () => finished.length + answerable.length + closing.length + timers.immediateInfo[IMMEDIATE_REF_COUNT] > 0;
const isAlive = () => hasWork() || holders.size > 0 || (timers.keepAlive && timers.due < Infinity);

function runTimers() {
  if (timers.due === Infinity || now() < timers.due) return;
  lingering.tick(timers.due);
  timers.due = Infinity;
  let next;
  while (next === undefined) {
    makeCallback(timers, () => {
      next = native.callAlone(timers.run, undefined, now());
      if (next !== 0) timers.due = Math.abs(next);
      timers.keepAlive = next > 0;
    });
  }
}

function runImmediates() {
  if (timers.immediateInfo[IMMEDIATE_COUNT] === 0) return;
  do {
    makeCallback(timers, timers.runImmediates);
  } while (timers.immediateInfo[HAS_OUTSTANDING]);
}

function timeToWait() {
  if (hasWork() || !isAlive()) return 0;
  return timers.due === Infinity ? -1 : Math.max(timers.due - now(), 0);
}

function poll(timeout) {
  if (watches.size === 0 && timeout === 0) return;
  const watched = [...watches];
  const entries = new Int32Array(2 * watched.length);
  watched.forEach((watch, i) => {
    entries[2 * i] = watch.fd;
    entries[2 * i + 1] = watch.events;
  });
  if (c.poll(entries, watched.length, timeout) <= 0) return;
  watched.forEach((watch, i) => {
    const events = entries[2 * i + 1] >>> 16;
    if (watch.events & POLLIN && events & (POLLIN | POLL_TROUBLE)) watch.onReadable();
    if (watch.events & POLLOUT && events & (POLLOUT | POLL_TROUBLE)) watch.onWritable();
  });
}

function runAll(tasks) {
  for (const task of tasks) task();
}

function run() {
  // In Node a script's shortest timer is nearly always due by the time that the loop starts.
  if (!hasRun && isAlive() && timers.due - now() === 1) c.usleep(1000);
  hasRun = true;
  while (isAlive()) {
    runTimers();
    runAll(answerable.splice(0));
    poll(timeToWait());
    answerable = finished;
    finished = [];
    runImmediates();
    const closed = closing;
    closing = [];
    runAll(closed);
  }
}

module.exports = { Handle, MONOTONIC, Watch, holders, isAlive, later, now, run, timers };
