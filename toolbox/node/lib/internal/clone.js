function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol') {
    throw Object.assign(new Error(`${String(value)} could not be cloned.`), { name: 'DataCloneError' });
  }
  if (Object(value) !== value) return value;
  if (copies.has(value)) return copies.get(value);
  const keep = (copy) => copies.set(value, copy).get(value), inner = (item) => clone(item, copies);
  if (value instanceof Date || value instanceof RegExp) return keep(new value.constructor(value));
  if (value instanceof ArrayBuffer) return keep(value.slice(0));
  if (ArrayBuffer.isView(value)) return keep(new globalThis[value[Symbol.toStringTag]](inner(value.buffer), value.byteOffset, value.length ?? value.byteLength));
  if (value instanceof Error) return keep(new (globalThis[value.name] ?? Error)(value.message));
  if ([Number, String, Boolean, BigInt].some((type) => value instanceof type)) return keep(Object(value.valueOf()));
  const copy = keep(value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? new Array(value.length) : {});
  if (value instanceof Map) value.forEach((item, key) => copy.set(inner(key), inner(item)));
  else if (value instanceof Set) value.forEach((item) => copy.add(inner(item)));
  else for (const [key, item] of Object.entries(value)) Object.defineProperty(copy, key, { value: inner(item), writable: true, enumerable: true, configurable: true });
  return copy;
}

module.exports = { structuredClone: (value) => clone(value, new Map()) };
