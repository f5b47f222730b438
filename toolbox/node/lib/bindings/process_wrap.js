'use strict';
const { c } = require('native');
const { binding } = require('../bindings');
const { makeCallback } = require('../internal/callbacks');
const { reap, spawn } = require('../internal/children');
const { Handle } = require('../internal/loop');
const { listen } = require('../internal/waking');

const { SIGCHLD } = binding('constants').os.signals;
const running = new Set();

function reapAll() {
  for (const child of [...running]) {
    const end = reap(child.pid, false);
    if (end === undefined) continue;
    running.delete(child);
    child.setActive(false);
    makeCallback(child, child.onexit, end.code, end.signal ?? '');
  }
}

class Process extends Handle {
  constructor() {
    super('PROCESSWRAP');
  }

  spawn(options) {
    const error = listen(SIGCHLD, reapAll);
    if (error) return error;
    const { pid, parentEnds } = spawn(options);
    parentEnds.forEach((end, fd) => options.stdio[fd].handle.open(end));
    if (pid < 0) return pid;
    this.pid = pid;
    running.add(this);
    this.setActive(true);
    return 0;
  }

  kill(signal) {
    return running.has(this) ? c.kill(this.pid, signal) : binding('uv').UV_ESRCH;
  }
}

module.exports = { Process };
