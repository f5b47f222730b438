'use strict';
const native = require('native');
const { NAMES, decoders, encode, encoders } = require('../internal/encodings');
const { coded } = require('../internal/errors');
const { bytesOf } = require('../internal/memory');

const { c, addressOf } = native;
const { fill: fillNumber, indexOf, lastIndexOf } = Uint8Array.prototype;
const { fromBase64 } = Uint8Array;
const UTF16 = NAMES.indexOf('utf16le');

const outOfRange = () => coded('ERR_OUT_OF_RANGE', 'Index out of range', RangeError);

function checkRange(buffer, start, end) {
  if (!ArrayBuffer.isView(buffer)) throw coded('ERR_INVALID_ARG_TYPE', 'argument must be a buffer', TypeError);
  if (start > buffer.byteLength) throw coded('ERR_BUFFER_OUT_OF_BOUNDS', '"start" is outside of buffer bounds', RangeError);
  if (start < 0 || end > buffer.byteLength) throw outOfRange();
}

const slicer = (decode) => function (start, end) {
  checkRange(this, start, end);
  return decode(this, start, end);
};

const copyingSlicer = (name) => slicer((buffer, start, end) => decoders[name](bytesOf(buffer).subarray(start, end)));

function checkWrite(buffer, text, offset) {
  if (typeof text !== 'string') throw coded('ERR_INVALID_ARG_TYPE', 'argument must be a string', TypeError);
  if (offset > buffer.byteLength) throw coded('ERR_BUFFER_OUT_OF_BOUNDS', '"offset" is outside of buffer bounds', RangeError);
}

const staticWriter = (write) => (buffer, text, offset = 0, length = buffer.byteLength) => {
  checkWrite(buffer, text, offset);
  return write(text, buffer, offset, offset + length);
};

const copyingWriter = (name) => function (text, offset = 0, length = this.byteLength) {
  checkWrite(this, text, offset);
  const bytes = encoders[name](text).subarray(0, Math.min(length, this.byteLength - offset));
  bytesOf(this).set(bytes, offset);
  return bytes.length;
};

function compareRanges(a, aStart, aSize, b, bStart, bSize) {
  return Math.sign(c.memcmp(addressOf(a) + aStart, addressOf(b) + bStart, Math.min(aSize, bSize)) || aSize - bSize);
}

function compareOffset(source, target, targetStart, sourceStart, targetEnd, sourceEnd) {
  if (sourceStart > source.byteLength || targetStart > target.byteLength) throw outOfRange();
  return compareRanges(source, sourceStart, sourceEnd - sourceStart, target, targetStart, targetEnd - targetStart);
}

function copy(source, target, targetStart, sourceStart, count) {
  bytesOf(target).set(bytesOf(source).subarray(sourceStart, sourceStart + count), targetStart);
  return count;
}

function fill(buffer, value, start, end, encoding) {
  const [EMPTY_PATTERN, OUT_OF_BOUNDS] = [-1, -2];
  if (start > end || end > buffer.byteLength) return OUT_OF_BOUNDS;
  const target = bytesOf(buffer).subarray(start, end);
  if (typeof value !== 'string' && !ArrayBuffer.isView(value)) return void fillNumber.call(target, value);
  const pattern = encode(value, encoding);
  if (pattern.length === 0) return EMPTY_PATTERN;
  target.set(pattern.subarray(0, target.length));
  for (let done = pattern.length; done < target.length; done *= 2) target.copyWithin(done, 0, done);
  return undefined;
}

// Returns where a search starts, or -1 if it cannot succeed.
function searchStart(length, offset, needed, isForward) {
  const start = offset < 0 ? offset + length : offset;
  if (start < 0) return isForward || needed === 0 ? 0 : -1;
  if (start + needed <= length) return start;
  if (isForward && needed > 0) return -1;
  return needed === 0 ? length : length - needed;
}

function indexOfBuffer(buffer, needle, offset, encoding, isForward) {
  const size = needle.byteLength;
  const step = encoding === UTF16 ? 2 : 1;
  const base = addressOf(buffer);
  let at = searchStart(buffer.byteLength, Math.trunc(offset), size, isForward);
  if (size === 0) return at;
  while (at >= 0 && isForward) {
    const found = c.memmem(base + at, buffer.byteLength - at, needle, size) >>> 0;
    if (found === 0 || (found - base) % step === 0) return found === 0 ? -1 : found - base;
    at = found - base + 1;
  }
  while (at >= 0 && (at % step !== 0 || c.memcmp(base + at, needle, size) !== 0)) at--;
  return Math.max(at, -1);
}

function indexOfNumber(buffer, number, offset, isForward) {
  const start = searchStart(buffer.byteLength, Math.trunc(offset), 1, isForward);
  return start < 0 ? -1 : (isForward ? indexOf : lastIndexOf).call(buffer, number & 0xff, start);
}

const swapper = (width) => (buffer) => {
  const bytes = bytesOf(buffer);
  for (let i = 0; i < bytes.length; i += width) bytes.subarray(i, i + width).reverse();
  return buffer;
};

function atob(text) {
  const [LONE_CHARACTER, INVALID_CHARACTER] = [-1, -2];
  try {
    return native.decodeLatin1(fromBase64(text));
  } catch {
    return /[^A-Za-z0-9+/ \t\n\f\r]/.test(text) ? INVALID_CHARACTER : LONE_CHARACTER;
  }
}

const writeUtf16 = staticWriter(native.writeUtf16);

module.exports = {
  atob,
  compareOffset,
  copy,
  fill,
  indexOfBuffer,
  indexOfNumber,
  indexOfString: (buffer, text, offset, encoding, isForward) => {
    return indexOfBuffer(buffer, encode(text, NAMES[encoding]), offset, encoding, isForward);
  },
  btoa: (text) => (/[\u0100-\uffff]/.test(text) ? -1 : decoders.base64(encoders.latin1(text))),
  byteLengthUtf8: native.utf8Length,
  compare: (a, b) => compareRanges(a, 0, a.byteLength, b, 0, b.byteLength),
  copyArrayBuffer: (target, targetStart, source, sourceStart, count) => void copy(source, target, targetStart, sourceStart, count),
  createUnsafeArrayBuffer: (size) => new ArrayBuffer(size),
  isAscii: native.isAscii,
  isUtf8: native.isUtf8,
  setBufferPrototype() {},
  swap16: swapper(2),
  swap32: swapper(4),
  swap64: swapper(8),

  asciiSlice: copyingSlicer('ascii'),
  base64Slice: copyingSlicer('base64'),
  base64urlSlice: copyingSlicer('base64url'),
  hexSlice: copyingSlicer('hex'),
  latin1Slice: slicer(native.decodeLatin1),
  ucs2Slice: slicer(native.decodeUtf16),
  utf8Slice: slicer(native.decodeUtf8),

  asciiWriteStatic: staticWriter(native.writeLatin1),
  latin1WriteStatic: staticWriter(native.writeLatin1),
  utf8WriteStatic: staticWriter(native.writeUtf8),
  base64Write: copyingWriter('base64'),
  base64urlWrite: copyingWriter('base64url'),
  hexWrite: copyingWriter('hex'),
  ucs2Write(text, offset, length) {
    return writeUtf16(this, text, offset, length);
  },
};
