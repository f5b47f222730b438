'use strict';
const native = require('native');

const { types } = native;
const GENERATOR = 1;
const ASYNC = 2;
const PUBLIC = `isArrayBuffer isBigIntObject isBooleanObject isDataView isDate isMap isMapIterator isModuleNamespaceObject isNativeError
  isNumberObject isPromise isProxy isRegExp isSet isSetIterator isSharedArrayBuffer isStringObject isSymbolObject isWeakMap isWeakSet`;
const boxes = [types.isBigIntObject, types.isBooleanObject, types.isNumberObject, types.isStringObject, types.isSymbolObject];

module.exports = {
  ...Object.fromEntries(PUBLIC.split(/\s+/).map((name) => [name, types[name]])),
  isAnyArrayBuffer: (value) => types.isArrayBuffer(value) || types.isSharedArrayBuffer(value),
  isArgumentsObject: (value) => types.isStrictArguments(value) || types.isMappedArguments(value),
  isAsyncFunction: (value) => (native.functionKind(value) & ASYNC) !== 0,
  isBoxedPrimitive: (value) => !types.isPlain(value) && boxes.some((isBox) => isBox(value)),
  isExternal: () => false,
  isGeneratorFunction: (value) => (native.functionKind(value) & GENERATOR) !== 0,
  isGeneratorObject: (value) => types.isGenerator(value) || types.isAsyncGenerator(value),
};
