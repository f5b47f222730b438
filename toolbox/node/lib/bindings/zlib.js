'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { Resource, makeCallback } = require('../internal/callbacks');
const { encode } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { later } = require('../internal/loop');
const { disown, own, wordsAt } = require('../internal/memory');

const { c, addressOf } = native;
const z = binding('constants').zlib;

// A subclass has convert(flush, input, output), which advances both spans and returns the arguments of onerror if it fails.
class Codec extends Resource {
  #spaceLeft;
  #onDone;

  constructor() {
    super('ZLIB');
  }

  connect(spaceLeft, onDone) {
    this.#spaceLeft = spaceLeft;
    this.#onDone = onDone;
  }

  #run(flush, source, sourceOffset, sourceSize, target, targetOffset, targetSize) {
    const input = Uint32Array.of(source ? addressOf(source) + sourceOffset : 0, source ? sourceSize : 0);
    const output = Uint32Array.of(addressOf(target) + targetOffset, targetSize);
    const failure = this.convert(flush, input, output);
    this.#spaceLeft.set([output[1], input[1]]);
    return failure;
  }

  writeSync(...args) {
    const failure = this.#run(...args);
    if (failure) this.onerror(...failure);
  }

  write(...args) {
    const failure = this.#run(...args);
    later(() => (failure ? makeCallback(this, this.onerror, ...failure) : makeCallback(this, this.#onDone)));
  }
}

// The words of a z_stream.
const [NEXT_IN, AVAIL_IN, NEXT_OUT, AVAIL_OUT, MESSAGE, STREAM_WORDS] = [0, 1, 3, 4, 6, 14];
const DEFLATED = 8;
const GZIP_MAGIC = 0x1f;
const WINDOW_ADDITIONS = { [z.GZIP]: 16, [z.GUNZIP]: 16, [z.UNZIP]: 32 };
const STATUS_NAMES = ['Z_NEED_DICT', 'Z_STREAM_ERROR', 'Z_DATA_ERROR', 'Z_MEM_ERROR', 'Z_BUF_ERROR', 'Z_OK'];

const byteAt = (address) => new Uint8Array(native.memoryAt(address, 1))[0];

class Zlib extends Codec {
  #mode;
  #deflates;
  #stream = 0;
  #dictionary;

  constructor(mode) {
    super();
    this.#mode = mode;
    this.#deflates = [z.DEFLATE, z.GZIP, z.DEFLATERAW].includes(mode);
  }

  static #ender = (end) => (stream) => {
    end(stream);
    c.free(stream);
  };

  init(windowBits, level, memoryLevel, strategy, spaceLeft, onDone, dictionary) {
    const isRaw = this.#mode === z.DEFLATERAW || this.#mode === z.INFLATERAW;
    const bits = isRaw ? -windowBits : windowBits + (WINDOW_ADDITIONS[this.#mode] ?? 0);
    this.connect(spaceLeft, onDone);
    this.#dictionary = dictionary && encode(dictionary).slice();
    this.#stream = own(this, c.calloc(STREAM_WORDS, 4), Zlib.#ender(this.#deflates ? c.deflateEnd : c.inflateEnd));
    const status = this.#deflates
      ? c.deflateInit2(this.#stream, level, DEFLATED, bits, memoryLevel, strategy)
      : c.inflateInit2(this.#stream, bits);
    if (status !== z.Z_OK) throw coded('ERR_ZLIB_INITIALIZATION_FAILED', 'Initialization failed');
    this.#setEarlyDictionary();
  }

  #setEarlyDictionary() {
    const set = { [z.DEFLATE]: c.deflateSetDictionary, [z.DEFLATERAW]: c.deflateSetDictionary, [z.INFLATERAW]: c.inflateSetDictionary };
    if (this.#dictionary) set[this.#mode]?.(this.#stream, this.#dictionary, this.#dictionary.length);
  }

  #inflate(flush, words) {
    if (this.#mode === z.UNZIP && words[AVAIL_IN] > 0) this.#mode = byteAt(words[NEXT_IN]) === GZIP_MAGIC ? z.GUNZIP : z.INFLATE;
    let status = c.inflate(this.#stream, flush);
    const offered = status === z.Z_NEED_DICT && this.#dictionary;
    if (offered && c.inflateSetDictionary(this.#stream, offered, offered.length) === z.Z_OK) {
      status = c.inflate(this.#stream, flush);
    }
    // Another member of the archive may follow. Zeros are padding.
    while (status === z.Z_STREAM_END && this.#mode === z.GUNZIP && words[AVAIL_IN] > 0 && byteAt(words[NEXT_IN]) !== 0) {
      c.inflateReset(this.#stream);
      status = c.inflate(this.#stream, flush);
    }
    return status;
  }

  convert(flush, input, output) {
    const words = wordsAt(this.#stream, STREAM_WORDS);
    words.set(input, NEXT_IN);
    words.set(output, NEXT_OUT);
    const status = this.#deflates ? c.deflate(this.#stream, flush) : this.#inflate(flush, words);
    input[1] = words[AVAIL_IN];
    output[1] = words[AVAIL_OUT];
    const failure = (text) => [native.stringAt(words[MESSAGE]) ?? text, status, STATUS_NAMES.find((name) => z[name] === status)];
    if (status === z.Z_STREAM_END) return undefined;
    if (status === z.Z_NEED_DICT) return failure(this.#dictionary ? 'Bad dictionary' : 'Missing dictionary');
    if (status !== z.Z_OK && status !== z.Z_BUF_ERROR) return failure('zlib error');
    return output[1] > 0 && flush === z.Z_FINISH ? failure('unexpected end of file') : undefined;
  }

  params(level, strategy) {
    if (this.#deflates) c.deflateParams(this.#stream, level, strategy);
  }

  reset() {
    (this.#deflates ? c.deflateReset : c.inflateReset)(this.#stream);
    this.#setEarlyDictionary();
  }

  close() {
    if (disown(this)) Zlib.#ender(this.#deflates ? c.deflateEnd : c.inflateEnd)(this.#stream);
  }
}

// Returns the class of one direction of Brotli, whose step takes the state and returns a failure.
const brotliClass = (create, setParameter, destroy, step) => class extends Codec {
  #state = 0;
  #parameters;

  init(parameters, spaceLeft, onDone) {
    this.connect(spaceLeft, onDone);
    this.#parameters = parameters.slice();
    this.reset();
  }

  reset() {
    const UNSET = 0xffffffff;
    this.close();
    this.#state = own(this, create(null, null, null), destroy);
    this.#parameters.forEach((value, key) => {
      if (value !== UNSET && !setParameter(this.#state, key, value)) throw coded('ERR_ZLIB_INITIALIZATION_FAILED', 'Initialization failed');
    });
  }

  convert(flush, input, output) {
    return step(this.#state, flush, input.subarray(1), input, output.subarray(1), output);
  }

  close() {
    if (disown(this)) destroy(this.#state);
  }
};

function compress(state, flush, ...spans) {
  const hasWorked = c.BrotliEncoderCompressStream(state, flush, ...spans, null);
  return hasWorked ? undefined : ['Compression failed', -1, 'ERR_BROTLI_COMPRESSION_FAILED'];
}

function decompress(state, flush, ...spans) {
  const result = c.BrotliDecoderDecompressStream(state, ...spans, null);
  if (result === z.BROTLI_DECODER_RESULT_ERROR) {
    const code = c.BrotliDecoderGetErrorCode(state);
    return ['Decompression failed', code, `ERR_${native.stringAt(c.BrotliDecoderErrorString(code))}`];
  }
  const isCutShort = flush === z.BROTLI_OPERATION_FINISH && result === z.BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT;
  return isCutShort ? ['unexpected end of file', z.Z_BUF_ERROR, 'Z_BUF_ERROR'] : undefined;
}

function crc32(data, before) {
  const bytes = encode(data);
  return c.crc32(before, bytes, bytes.length) >>> 0;
}

module.exports = {
  Zlib,
  crc32,
  BrotliEncoder: brotliClass(c.BrotliEncoderCreateInstance, c.BrotliEncoderSetParameter, c.BrotliEncoderDestroyInstance, compress),
  BrotliDecoder: brotliClass(c.BrotliDecoderCreateInstance, c.BrotliDecoderSetParameter, c.BrotliDecoderDestroyInstance, decompress),
};
