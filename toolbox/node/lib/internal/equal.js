// Compares values by their structure, as assert.deepEqual and deepStrictEqual do.
const isObject = (value) => typeof value === 'object' && value !== null;
const tagOf = (value) => Object.prototype.toString.call(value);

function equal(a, b, strict, path = []) {
  if (Object.is(a, b)) return true;
  if (!isObject(a) || !isObject(b)) return !strict && !isObject(a) && !isObject(b) && a == b;
  if (tagOf(a) !== tagOf(b) || (strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
  if (path.some(([x, y]) => x === a && y === b)) return true;
  const same = (x, y) => equal(x, y, strict, [...path, [a, b]]);
  const keysOf = (value) => Reflect.ownKeys(value).filter((key) => (strict || typeof key === 'string') && Object.prototype.propertyIsEnumerable.call(value, key));
  const keys = keysOf(a);
  return sameContent(a, b, same) && keys.length === keysOf(b).length && keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}

function sameContent(a, b, same) {
  if (Array.isArray(a)) return a.length === b.length;
  if (a instanceof RegExp) return String(a) === String(b);
  if (a instanceof Error) return a.name === b.name && a.message === b.message;
  if (tagOf(a) === '[object URL]') return a.href === b.href;
  if (a instanceof ArrayBuffer) return same(new Uint8Array(a), new Uint8Array(b));
  if ([Date, Number, String, Boolean, BigInt, Symbol].some((type) => a instanceof type)) return Object.is(a.valueOf(), b.valueOf());
  if (!(a instanceof Map || a instanceof Set)) return true;
  const unmatched = [...b];
  return a.size === b.size && [...a].every((item) => {
    const i = unmatched.findIndex((other) => same(item, other));
    return i >= 0 && unmatched.splice(i, 1);
  });
}

module.exports = equal;
