const tables = new WeakMap();

function listenersOf(emitter) {
  if (!tables.has(emitter)) tables.set(emitter, new Map());
  return tables.get(emitter);
}

const entries = (emitter, event) => listenersOf(emitter).get(event) ?? [];

function store(emitter, event, list) {
  if (list.length) listenersOf(emitter).set(event, list);
  else listenersOf(emitter).delete(event);
  return emitter;
}

const adder = (once, first) => function (event, listener) {
  if (typeof listener !== 'function') throw load('internal/errors').wrongType('listener', 'of type function', listener);
  this.emit('newListener', event, listener);
  const list = entries(this, event);
  return store(this, event, list.toSpliced(first ? 0 : list.length, 0, { listener, once }));
};

function off(event, listener) {
  const list = entries(this, event), i = list.findLastIndex((entry) => entry.listener === listener);
  return i < 0 ? this : store(this, event, list.toSpliced(i, 1));
}

// A function, so that code written before classes can call it.
function EventEmitter() {}

Object.assign(EventEmitter.prototype, {
  on: adder(false, false),
  addListener: adder(false, false),
  once: adder(true, false),
  prependListener: adder(false, true),
  prependOnceListener: adder(true, true),
  off,
  removeListener: off,
  removeAllListeners(event) {
    if (event === undefined) listenersOf(this).clear();
    return store(this, event, []);
  },
  emit(event, ...args) {
    const list = entries(this, event);
    if (event === 'error' && !list.length) throw args[0];
    for (const entry of list) {
      if (entry.once) store(this, event, entries(this, event).filter((other) => other !== entry));
      entry.listener.apply(this, args);
    }
    return list.length > 0;
  },
  listeners(event) { return entries(this, event).map((entry) => entry.listener); },
  listenerCount(event) { return entries(this, event).length; },
  eventNames() { return [...listenersOf(this).keys()]; },
  setMaxListeners() { return this; },
});

const once = (emitter, event) => new Promise((resolve, reject) => {
  emitter.once(event, (...args) => resolve(args));
  if (event !== 'error') emitter.once('error', reject);
});

module.exports = Object.assign(EventEmitter, { EventEmitter, once });
