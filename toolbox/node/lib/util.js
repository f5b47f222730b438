const inspect = load('internal/inspect'), { coded, lacking, unsupported } = load('internal/errors');

const number = (convert) => (value) => inspect(typeof value === 'bigint' ? value : typeof value === 'symbol' ? NaN : convert(value));
const hasOwnText = (value) => typeof value.toString === 'function' && !/\[native code\]/.test(Function.prototype.toString.call(value.toString));
const conversions = {
  s: (value) => (typeof value === 'string' || typeof value === 'function' || (Object(value) === value && hasOwnText(value)) ? String(value) : inspect(value, { depth: 0 })),
  d: number(Number),
  i: number(parseInt),
  f: number(parseFloat),
  j: (value) => JSON.stringify(value),
  o: (value) => inspect(value, { depth: 4 }),
  O: (value) => inspect(value),
  c: () => '',
};

function format(...args) {
  const parts = [];
  if (typeof args[0] === 'string' && args.length > 1) {
    parts.push(args.shift().replace(/%([sdifjoOc%])/g, (all, letter) => (letter === '%' ? '%' : args.length ? conversions[letter](args.shift()) : all)));
  }
  return parts.concat(args.map((value) => (typeof value === 'string' ? value : inspect(value)))).join(' ');
}

function promisify(original) {
  return original[promisify.custom] ?? function (...args) {
    return new Promise((resolve, reject) => original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value))));
  };
}
promisify.custom = Symbol.for('nodejs.util.promisify.custom');

class TextEncoder {
  get encoding() { return 'utf-8'; }
  encode(text = '') { return new Uint8Array(native.encode(String(text).toWellFormed())); }
}

// Returns how many bytes at the end are the start of a UTF-8 character.
function unfinished(bytes) {
  for (let count = 1; count <= Math.min(3, bytes.length); count++) {
    const byte = bytes[bytes.length - count];
    if (byte >> 6 !== 2) return Math.clz32(~byte << 24) > count ? count : 0;
  }
  return 0;
}

class TextDecoder {
  #held = [];
  #started = false;

  constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(label)) throw unsupported(`decoding a stream of ${label}`);
    Object.assign(this, { encoding: 'utf-8', fatal, ignoreBOM });
  }

  decode(input = new ArrayBuffer(0), { stream = false } = {}) {
    const all = Buffer.concat([Buffer.from(this.#held), Buffer.from(input.buffer ?? input, input.byteOffset, input.byteLength)]);
    const bytes = all.subarray(0, all.length - (stream ? unfinished(all) : 0)), text = bytes.toString();
    if (this.fatal && !bytes.equals(Buffer.from(text))) {
      throw coded('ERR_ENCODING_INVALID_ENCODED_DATA', 'The encoded data was not valid for encoding utf-8', TypeError);
    }
    const skipMark = !this.#started && !this.ignoreBOM;
    this.#held = all.subarray(bytes.length);
    this.#started = stream && (this.#started || text !== '');
    return skipMark ? text.replace(/^\ufeff/, '') : text;
  }
}

const types = Object.fromEntries([Date, RegExp, Map, Set, Promise, ArrayBuffer, Uint8Array].map((type) => [`is${type.name}`, (value) => value instanceof type]));

module.exports = lacking({
  format, inspect, promisify, TextEncoder, TextDecoder,
  types: { ...types, isNativeError: (value) => value instanceof Error },
  isDeepStrictEqual: (a, b) => load('internal/equal')(a, b, true),
  inherits: (child, parent) => void Object.setPrototypeOf(child.prototype, parent.prototype),
  deprecate: (original) => original,
}, 'util', 'callbackify debuglog formatWithOptions getSystemErrorName parseArgs parseEnv stripVTControlCharacters styleText');
