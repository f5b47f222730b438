'use strict';
const native = require('native');
const { binding } = require('../bindings');

const v8 = binding('v8');

function updateHeapStatisticsBuffer() {
  const [used, total] = native.memoryInUse();
  const limit = binding('os').getTotalMem();
  const fields = v8.heapStatisticsBuffer;
  fields[v8.kTotalHeapSizeIndex] = total;
  fields[v8.kTotalPhysicalSizeIndex] = total;
  fields[v8.kUsedHeapSizeIndex] = used;
  fields[v8.kHeapSizeLimitIndex] = limit;
  fields[v8.kTotalAvailableSize] = limit - used;
}

module.exports = {
  updateHeapStatisticsBuffer,
  kHeapSpaces: [],
  cachedDataVersionTag: () => 0,
  // Tools turn the collector's function on in this way. Other flags only tune V8.
  setFlagsFromString(flags) {
    if (/--expose[-_]gc/.test(flags)) binding('contextify').exposesGC = true;
  },
};
