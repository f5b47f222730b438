const { coded, wrongType } = load('internal/errors');

const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

function fromCodes(codes) {
  let text = '';
  for (let i = 0; i < codes.length; i += 8192) text += String.fromCharCode.apply(null, codes.subarray(i, i + 8192));
  return text;
}

function toCodes(text, Type) {
  const codes = new Type(text.length);
  for (let i = 0; i < text.length; i++) codes[i] = text.charCodeAt(i);
  return codes.buffer;
}

// Repacks values of one width in bits as values of another. What is left over is kept only if pad is set.
function repack(values, from, to, pad) {
  const out = new Uint8Array((pad ? Math.ceil : Math.floor)(values.length * from / to));
  let held = 0, bits = 0, count = 0;
  for (let i = 0; i < values.length; i++) {
    held = (held << from | values[i]) & 0xffff;
    for (bits += from; bits >= to; bits -= to) out[count++] = held >> (bits - to) & (2 ** to - 1);
  }
  if (pad && bits) out[count] = held << (to - bits) & (2 ** to - 1);
  return out;
}

const spell = (values, alphabet) => fromCodes(values.map((value) => alphabet.charCodeAt(value)));
const unspell = (text, alphabet) => Uint8Array.from(text, (c) => alphabet.indexOf(c));
const toBase64 = (bytes) => spell(repack(bytes, 8, 6, true), digits);
const fromBase64 = (text) => repack(unspell(text.split('=')[0].replaceAll('-', '+').replaceAll('_', '/').replace(/[^A-Za-z0-9+/]/g, ''), digits), 6, 8).buffer;

// QuickJS's own decoding lets surrogates through and merges bad bytes, so it is trusted only for valid text.
function fromUTF8(bytes) {
  const text = native.decode(bytes);
  if (!text.includes('\ufffd') && text.isWellFormed()) return text;
  const starts = '[\xc2-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef]C|(?:\xf0[\x90-\xbf]|[\xf1-\xf3]C|\xf4[\x80-\x8f])C';
  const pattern = new RegExp(`((?:${starts})C)|${starts}?|[\x80-\xff]`.replaceAll('C', '[\x80-\xbf]'), 'g');
  return fromCodes(bytes).replace(pattern, (_, whole) => (whole ? native.decode(new Uint8Array(toCodes(whole, Uint8Array))) : '\ufffd'));
}

// Each encoding is a function from text to an ArrayBuffer, and one from bytes to text.
const utf8 = [(text) => native.encode(text.toWellFormed()), fromUTF8];
const latin1 = [(text) => toCodes(text, Uint8Array), fromCodes];
const utf16le = [(text) => toCodes(text, Uint16Array), (bytes) => fromCodes(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1))];
const encodings = {
  __proto__: null, utf8, latin1, binary: latin1, utf16le, ucs2: utf16le,
  ascii: [latin1[0], (bytes) => fromCodes(bytes.map((byte) => byte & 127))],
  hex: [(text) => repack(unspell(/^[\da-f]*/.exec(text.toLowerCase())[0], '0123456789abcdef'), 4, 8).buffer, (bytes) => spell(repack(bytes, 8, 4), '0123456789abcdef')],
  base64: [fromBase64, (bytes) => toBase64(bytes).padEnd(Math.ceil(bytes.length / 3) * 4, '=')],
  base64url: [fromBase64, (bytes) => toBase64(bytes).replaceAll('+', '-').replaceAll('/', '_')],
};
const findEncoding = (name) => encodings[String(name).toLowerCase().replace('-', '')];

function encodingOf(name) {
  const encoding = findEncoding(name || 'utf8');
  if (!encoding) throw coded('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`, TypeError);
  return encoding;
}

const asBytes = (value, encoding) => (typeof value === 'number' ? [value & 255] : Buffer.from(value, encoding));

class Buffer extends Uint8Array {
  static from(value, encodingOrOffset, length) {
    if (typeof value === 'string') return new Buffer(encodingOf(encodingOrOffset)[0](value));
    if (value instanceof ArrayBuffer) return new Buffer(value, encodingOrOffset, length);
    const bytes = value?.type === 'Buffer' ? value.data : value;
    if (typeof bytes?.length !== 'number') throw wrongType('first', 'a string, Buffer, ArrayBuffer or Array', value);
    return new Buffer(bytes);
  }

  static concat(list, length = list.reduce((sum, part) => sum + part.length, 0)) {
    const all = new Buffer(length);
    list.reduce((at, part) => at + Buffer.prototype.copy.call(part, all, at), 0);
    return all;
  }

  static compare(a, b) {
    const i = a.findIndex((byte, j) => byte !== b[j]);
    return Math.sign(i < 0 || i >= b.length ? a.length - b.length : a[i] - b[i]);
  }

  static alloc(size, fill, encoding) { return fill ? new Buffer(size).fill(fill, 0, size, encoding) : new Buffer(size); }
  static allocUnsafe(size) { return new Buffer(size); }
  static byteLength(value, encoding) { return (typeof value === 'string' ? Buffer.from(value, encoding) : value).byteLength; }
  static isBuffer(value) { return value instanceof Buffer; }
  static isEncoding(name) { return Boolean(findEncoding(name)); }

  toString(encoding, start, end) { return encodingOf(encoding)[1](this.subarray(start, end)); }
  toJSON() { return { type: 'Buffer', data: [...this] }; }
  slice(start, end) { return this.subarray(start, end); }
  compare(other) { return Buffer.compare(this, other); }
  equals(other) { return Buffer.compare(this, other) === 0; }
  includes(...args) { return this.indexOf(...args) >= 0; }
  indexOf(value, from = 0, encoding) { return fromCodes(this).indexOf(fromCodes(new Uint8Array(asBytes(value, encoding))), from < 0 ? this.length + from : from); }
  lastIndexOf(value, from = this.length, encoding) { return fromCodes(this).lastIndexOf(fromCodes(new Uint8Array(asBytes(value, encoding))), from < 0 ? this.length + from : from); }

  copy(target, at = 0, start = 0, end = this.length) {
    const part = this.subarray(start, Math.min(end, start + Math.max(target.length - at, 0)));
    if (part.length) target.set(part, at);
    return part.length;
  }

  write(text, ...rest) {
    const encoding = typeof rest.at(-1) === 'string' ? rest.pop() : undefined;
    return Buffer.from(text, encoding).copy(this, rest[0], 0, rest[1]);
  }

  fill(value, ...rest) {
    const bytes = asBytes(value, typeof rest.at(-1) === 'string' ? rest.pop() : undefined), part = this.subarray(rest[0], rest[1]);
    for (let i = 0; i < part.length; i++) part[i] = bytes[i % bytes.length];
    return this;
  }

  [Symbol.for('nodejs.util.inspect.custom')]() {
    const more = this.length - 50;
    return `<Buffer ${this.toString('hex', 0, 50).replace(/..(?!$)/g, '$& ')}${more > 0 ? ` ... ${more} more byte${more > 1 ? 's' : ''}` : ''}>`;
  }
}

// Such as readUInt16LE and writeDoubleBE.
for (const type of ['Int8', 'Uint8', 'Int16', 'Uint16', 'Int32', 'Uint32', 'BigInt64', 'BigUint64', 'Float32', 'Float64']) {
  const Type = globalThis[`${type}Array`], size = Type.BYTES_PER_ELEMENT, view = (buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  for (const name of [{ Float32: 'Float', Float64: 'Double' }[type] ?? type, type.replace('Uint', 'UInt')]) {
    for (const order of size > 1 ? ['LE', 'BE'] : ['']) {
      Buffer.prototype[`read${name}${order}`] = function (at = 0) { return view(this)[`get${type}`](at, order === 'LE'); };
      Buffer.prototype[`write${name}${order}`] = function (value, at = 0) {
        if (!type.startsWith('Float') && Math.abs(Number(Type.of(value)[0] - value)) >= 1) throw coded('ERR_OUT_OF_RANGE', `The value ${value} is out of range`, RangeError);
        view(this)[`set${type}`](at, value, order === 'LE');
        return at + size;
      };
    }
  }
}

function convert(text, valid, from, to) {
  if (!valid.test(text)) throw Object.assign(new Error('Invalid character'), { name: 'InvalidCharacterError' });
  return Buffer.from(String(text), from).toString(to);
}

module.exports = {
  Buffer,
  atob: (text) => convert(text, /^[A-Za-z\d+/\s]*=?=?\s*$/, 'base64', 'latin1'),
  btoa: (text) => convert(text, /^[\0-\xff]*$/, 'latin1', 'base64'),
};
