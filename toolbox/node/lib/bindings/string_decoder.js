'use strict';
const { binding } = require('../bindings');
const { NAMES, decoders, unfinishedTail } = require('../internal/encodings');
const { bytesOf, concatenate } = require('../internal/memory');

const { kBufferedBytes, kEncodingField, kMissingBytes } = binding('string_decoder');

function takeBuffered(state) {
  const buffered = bytesOf(state).slice(0, state[kBufferedBytes]);
  state[kBufferedBytes] = 0;
  state[kMissingBytes] = 0;
  return buffered;
}

function decode(state, chunk) {
  const encoding = NAMES[state[kEncodingField]];
  const bytes = state[kBufferedBytes] > 0 ? concatenate([takeBuffered(state), bytesOf(chunk)]) : bytesOf(chunk);
  const [count, needed] = unfinishedTail(bytes, encoding);
  if (count > 0) {
    state.set(bytes.subarray(-count));
    state[kBufferedBytes] = count;
    state[kMissingBytes] = needed - count;
  }
  return decoders[encoding](bytes.subarray(0, bytes.length - count));
}

module.exports = { decode, flush: (state) => decoders[NAMES[state[kEncodingField]]](takeBuffered(state)) };
