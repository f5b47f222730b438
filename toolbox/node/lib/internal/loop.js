// The event loop. Each turn runs the ticks and promise jobs, and then one timer or source of input.
const ticks = [], timers = new Set(), sources = new Set(), rejected = new Map();

native.onRejected = (promise, reason) => rejected.set(promise, reason);
native.onHandled = (promise) => rejected.delete(promise);

const emit = (...event) => native.isLoaded('process') && process.emit(...event);
const exit = (status) => (native.isLoaded('process') ? process.exit(status) : native.exit(status ?? 0));

function attempt(task) {
  try {
    task();
  } catch (error) {
    if (emit('uncaughtException', error)) return;
    console.error(error instanceof Error ? error : `Uncaught ${load('util').inspect(error)}`);
    exit(1);
  }
}

function settle() {
  do {
    while (ticks.length) ticks.splice(0).forEach(attempt);
    attempt(() => { while (native.runJob()); });
    for (const [promise, reason] of ticks.length ? [] : rejected) {
      rejected.delete(promise);
      ticks.push(() => { if (!emit('unhandledRejection', reason, promise)) throw reason; });
    }
  } while (ticks.length);
}

// Waits until one of the watches, each a descriptor and whether to write, is ready. It returns those that are.
function poll(watches, timeout) {
  const table = new Int16Array(4 * watches.length);
  watches.forEach(({ fd, write }, i) => table.set([fd, 0, write ? native.POLLOUT : native.POLLIN], 4 * i));
  native.poll(table, Math.min(timeout, 1e9));
  return watches.filter((_, i) => table[4 * i + 3]);
}

// Timers are due on a clock that stands still during a turn, so their order does not depend on speed.
let now = 0;

function turn() {
  let next, alive = sources.size > 0;
  for (const timer of timers) {
    alive ||= timer.hasRef();
    if (!next || timer.due < next.due) next = timer;
  }
  if (!alive) return false;
  const left = next ? Math.max(Math.ceil(next.realDue - native.now()), 0) : Infinity;
  const [source] = left || sources.size ? poll([...sources], left) : [];
  if (next && native.now() >= next.realDue) {
    now = next.due;
    attempt(() => next.fire());
    settle();
  }
  if (sources.has(source)) attempt(() => source.onReady());
  return true;
}

function schedule(timer, delay) {
  timers.delete(timer);
  timers.add(Object.assign(timer, { due: now + (delay || 0.001), realDue: native.now() + delay }));
}

function run(main) {
  attempt(main);
  do {
    do settle(); while (turn());
    if (native.isLoaded('process')) attempt(() => emit('beforeExit', process.exitCode ?? 0));
    settle();
  } while (turn());
  exit(module.exports.unsettled ? 13 : undefined);
}

module.exports = { run, poll, schedule, ticks, timers, sources, rejected, unsettled: false };
