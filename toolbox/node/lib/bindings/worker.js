'use strict';
const native = require('native');
const { unsupported } = require('../bindings');
const { makeCallback } = require('../internal/callbacks');
const commandLine = require('../internal/command-line');
const { Handle, later } = require('../internal/loop');
const { newPort } = require('../internal/ports');
const { variables } = require('../internal/process');
const { MAIL, listen, stopListening } = require('../internal/waking');

const own = native.worker;
const TERMINATED = 1;
const NUDGE = new Uint8Array(0);
let parentPort;

class Worker extends Handle {
  #settings;
  #limits;
  #thread;
  #exitMailbox = native.newMailbox();

  // Without an environment it is to share its parent's, and with null to have a copy.
  constructor(url, env, execArgv, limits, tracksDescriptors, isInternal, name) {
    super('WORKER');
    if (env === undefined) throw unsupported('SHARE_ENV');
    const [near, far] = [native.newMailbox(), native.newMailbox()];
    Object.assign(this, { threadId: native.nextThreadId(), threadName: name, messagePort: newPort(near, [far]) });
    this.#limits = limits;
    this.#settings = {
      threadId: this.threadId,
      name,
      isInternal,
      port: [far, [near]],
      nudges: native.newMailbox(),
      env: { ...(env ?? variables) },
      argv: [commandLine.current.argv[0], ...(execArgv ?? commandLine.current.execArgv)],
    };
    this.invalidExecArgv = commandLine.invalidOptions(execArgv ?? []);
  }

  #onMail = () => {
    if (native.nextMailSize(this.#exitMailbox) > 0) this.#end(new Int32Array(native.takeMail(this.#exitMailbox).buffer)[0]);
  };

  #end(...outcome) {
    if (this.isClosed) return;
    stopListening(MAIL, this.#onMail);
    this.close();
    makeCallback(this, this.onexit, ...outcome);
    this.messagePort.close();
  }

  startThread() {
    listen(MAIL, this.#onMail);
    native.adoptMailbox(this.#exitMailbox);
    this.setActive(true);
    this.#thread = native.startWorker(JSON.stringify(this.#settings), this.#exitMailbox);
    if (this.#thread === 0) later(() => this.#end(TERMINATED, 'ERR_WORKER_INIT_FAILED', 'EAGAIN'));
  }

  // A worker that waits in a call may not end until the process does, so it is not waited for.
  stopThread() {
    if (this.#thread !== 0) native.askToEnd(this.#thread);
    native.post(this.#settings.nudges, NUDGE);
    later(() => {
      this.#onMail();
      this.#end(TERMINATED);
    });
  }

  getResourceLimits() { return this.#limits; }
  loopStartTime() { return -1; }
  loopIdleTime() { return 0; }
}

function getEnvMessagePort() {
  if (own === undefined || parentPort !== undefined) return parentPort;
  parentPort = newPort(...own.port);
  native.adoptMailbox(own.nudges);
  native.endIfAsked();
  return parentPort;
}

module.exports = {
  Worker,
  getEnvMessagePort,
  isMainThread: own === undefined,
  ownsProcessState: own === undefined,
  isInternalThread: own?.isInternal ?? false,
  threadId: own?.threadId ?? 0,
  threadName: own?.name ?? '',
  resourceLimits: new Float64Array(4).fill(-1),
};
