const loop = load('internal/loop');

class Timeout {
  #ref = true;
  #run;
  #delay;
  #repeats;

  constructor(callback, args, delay, repeats) {
    if (typeof callback !== 'function') throw load('internal/errors').wrongType('callback', 'of type function', callback);
    this.#run = () => callback.apply(this, args);
    this.#delay = delay;
    this.#repeats = repeats;
    this.refresh();
  }

  fire() {
    if (this.#repeats) this.refresh();
    else loop.timers.delete(this);
    this.#run();
  }

  refresh() { loop.schedule(this, this.#delay); return this; }
  ref() { this.#ref = true; return this; }
  unref() { this.#ref = false; return this; }
  hasRef() { return this.#ref; }
}

const delayOf = (ms) => (ms >= 1 && ms < 2 ** 31 ? Math.trunc(ms) : 1);
const clear = (timer) => void loop.timers.delete(timer);

module.exports = {
  setTimeout: (callback, ms, ...args) => new Timeout(callback, args, delayOf(ms), false),
  setInterval: (callback, ms, ...args) => new Timeout(callback, args, delayOf(ms), true),
  setImmediate: (callback, ...args) => new Timeout(callback, args, 0, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  queueMicrotask: (callback) => void Promise.resolve().then(() => callback()),
};
