// The tags of version 15 of V8's format for values, which v8.serialize writes.
'use strict';

const byCharacter = (table) => Object.fromEntries(Object.entries(table).map(([name, tag]) => [name, tag.charCodeAt(0)]));

module.exports = {
  VERSION: 15,
  ERROR_TYPES: { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError },
  TAGS: byCharacter({
    version: '\xff', padding: '\0', hole: '-', undefined: '_', null: '0', true: 'T', false: 'F',
    int32: 'I', uint32: 'U', double: 'N', bigint: 'Z', utf8: 'S', latin1: '"', utf16: 'c', reference: '^',
    object: 'o', objectEnd: '{', sparseArray: 'a', sparseArrayEnd: '@', denseArray: 'A', denseArrayEnd: '$',
    date: 'D', trueObject: 'y', falseObject: 'x', numberObject: 'n', bigintObject: 'z', stringObject: 's', regExp: 'R',
    map: ';', mapEnd: ':', set: "'", setEnd: ',', arrayBuffer: 'B', transferredBuffer: 't', view: 'V', hostObject: '\\', error: 'r',
  }),
  VIEW_TAGS: byCharacter({
    Int8Array: 'b', Uint8Array: 'B', Uint8ClampedArray: 'C', Int16Array: 'w', Uint16Array: 'W', Int32Array: 'd', Uint32Array: 'D',
    Float32Array: 'f', Float64Array: 'F', BigInt64Array: 'q', BigUint64Array: 'Q', DataView: '?',
  }),
  ERROR_TAGS: byCharacter({
    EvalError: 'E', RangeError: 'R', ReferenceError: 'F', SyntaxError: 'S', TypeError: 'T', URIError: 'U',
    message: 'm', cause: 'c', stack: 's', end: '.',
  }),
  // By their bits, from the lowest.
  REGEXP_FLAGS: ['g', 'i', 'm', 'y', 'u', 's', 'l', 'd', 'v'],
};
