'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { library, makeCallback, popContext, pushContext } = require('../internal/callbacks');
const { later } = require('../internal/loop');

const { async_id_fields: ids, async_hook_fields: counts, constants } = binding('async_wrap');
const resources = [];

ids[constants.kAsyncIdCounter] = 1;
ids[constants.kDefaultTriggerAsyncId] = -1;

const queueDestroyAsyncId = (id) => later(() => makeCallback(library, library.hooks.destroy, id));

const collected = new FinalizationRegistry(([id, state]) => {
  if (!state?.destroyed) queueDestroyAsyncId(id);
});

module.exports = {
  execution_async_resources: resources,
  queueDestroyAsyncId,
  pushAsyncContext: pushContext,
  popAsyncContext: popContext,
  executionAsyncResource: (index) => resources[index],
  registerDestroyHook: (resource, id, state) => collected.register(resource, [id, state]),
  setPromiseHooks: native.setPromiseHooks,
  clearAsyncIdStack() {
    ids[constants.kExecutionAsyncId] = 0;
    ids[constants.kTriggerAsyncId] = 0;
    counts[constants.kStackLength] = 0;
    resources.length = 0;
  },
  setCallbackTrampoline(trampoline) {
    library.trampoline = trampoline;
  },
  setupHooks(hooks) {
    library.hooks = hooks;
  },
};
