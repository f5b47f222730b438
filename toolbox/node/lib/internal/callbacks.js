// The way from an event into JavaScript: under the resource's asynchronous context, and followed by ticks and microtasks.
'use strict';
const native = require('native');
const { binding } = require('../bindings');

const IDS = native.privateSymbol('async ids');
const NO_IDS = [0, 0];
const HAS_TICK = 0;
const HAS_REJECTION = 1;

// The library fills these in as it starts.
const library = { hooks: undefined, trampoline: undefined, runTicks: undefined, onUncaught: undefined };

let depth = 0;
let wrap;
let tickInfo;

const asyncWrap = () => (wrap ??= binding('async_wrap'));

// Gives a resource its ids, and tells the hooks of it. What hooks see of it may be another object.
function track(resource, type, shown = resource) {
  const { async_id_fields: ids, async_hook_fields: counts, constants } = asyncWrap();
  const id = ++ids[constants.kAsyncIdCounter];
  const chosen = ids[constants.kDefaultTriggerAsyncId];
  const trigger = chosen < 0 ? ids[constants.kExecutionAsyncId] : chosen;
  resource[IDS] = [id, trigger, shown === resource ? undefined : shown];
  if (counts[constants.kInit] > 0) library.hooks.init(id, type, trigger, shown);
}

const asyncIdOf = (resource) => (resource[IDS] ?? NO_IDS)[0];

function untrack(resource) {
  const { async_hook_fields: counts, constants } = asyncWrap();
  if (counts[constants.kDestroy] > 0 && asyncIdOf(resource) !== 0) library.hooks.destroy(asyncIdOf(resource));
}

function pushContext(id, trigger) {
  const { async_id_fields: ids, async_hook_fields: counts, constants } = asyncWrap();
  const offset = 2 * counts[constants.kStackLength]++;
  if (offset >= wrap.async_ids_stack.length) wrap.async_ids_stack = new Float64Array(wrap.async_ids_stack.buffer.transfer(16 * offset));
  wrap.async_ids_stack[offset] = ids[constants.kExecutionAsyncId];
  wrap.async_ids_stack[offset + 1] = ids[constants.kTriggerAsyncId];
  ids[constants.kExecutionAsyncId] = id;
  ids[constants.kTriggerAsyncId] = trigger;
}

function popContext() {
  const { async_id_fields: ids, async_hook_fields: counts, constants } = asyncWrap();
  if (counts[constants.kStackLength] === 0) return false;
  const length = --counts[constants.kStackLength];
  ids[constants.kExecutionAsyncId] = wrap.async_ids_stack[2 * length];
  ids[constants.kTriggerAsyncId] = wrap.async_ids_stack[2 * length + 1];
  wrap.execution_async_resources.length = length;
  return length > 0;
}

function runTicks() {
  tickInfo ??= binding('task_queue').tickInfo;
  for (let isDone = false; !isDone;) {
    try {
      if (!tickInfo[HAS_TICK]) native.runMicrotasks();
      if (tickInfo[HAS_TICK] || tickInfo[HAS_REJECTION]) native.callAlone(library.runTicks, undefined);
      isDone = true;
    } catch (error) {
      library.onUncaught(error);
    }
  }
}

// Calls a function with the resource as its this. It returns undefined if that throws and the process goes on.
function makeCallback(resource, callback, ...args) {
  const [id, trigger, shown = resource] = resource[IDS] ?? NO_IDS;
  const { execution_async_resources: resources, async_hook_fields: counts, constants } = asyncWrap();
  let result;
  depth++;
  resources[counts[constants.kStackLength]] = shown;
  pushContext(id, trigger);
  try {
    if (library.trampoline) result = native.callAlone(library.trampoline, resource, id, shown, callback, ...args);
    else result = native.callAlone(callback, resource, ...args);
    popContext();
  } catch (error) {
    library.onUncaught(error);
  }
  if (depth === 1) runTicks();
  depth--;
  return result;
}

// A Resource is what async_hooks knows by an id: a request or a handle.
class Resource {
  constructor(type) {
    track(this, type);
  }

  getAsyncId() {
    return asyncIdOf(this);
  }

  getProviderType() {
    return 0;
  }

  asyncReset(shown) {
    track(this, shown.type, shown);
  }
}

// Returns a class of requests, whose members the library sets itself.
const requestClass = (type) => class extends Resource {
  constructor() {
    super(type);
  }
};

module.exports = { Resource, asyncIdOf, library, makeCallback, popContext, pushContext, requestClass, track, untrack };
