// QuickJS frees an object as soon as nothing refers to it. Programs count on V8, where one that is held weakly lasts until
// a later collection. So what is given to a WeakRef or a FinalizationRegistry is held here for a while.
'use strict';
const native = require('native');

const GENERATION_SIZE = 4096;
const GENERATION_TIME = 2000;
const generations = { young: [], old: [] };
let lastAged = 0;

function age() {
  generations.old = generations.young;
  generations.young = [];
}

function hold(object) {
  if (generations.young.push(object) > GENERATION_SIZE) age();
}

// The event loop calls it with the time.
function tick(now) {
  if (now - lastAged < GENERATION_TIME) return;
  lastAged = now;
  age();
}

function collectGarbage() {
  age();
  age();
  native.collectGarbage();
}

function install(global) {
  const { prototype } = global.FinalizationRegistry;
  const { register } = prototype;
  prototype.register = {
    register(target, ...rest) {
      hold(target);
      return register.call(this, target, ...rest);
    },
  }.register;
  global.WeakRef = new Proxy(global.WeakRef, {
    construct(target, args, newTarget) {
      hold(args[0]);
      return Reflect.construct(target, args, newTarget);
    },
  });
  global.WeakRef.prototype.constructor = global.WeakRef;
}

module.exports = { collectGarbage, install, tick };
