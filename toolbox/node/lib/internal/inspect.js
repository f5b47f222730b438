// Shows a value as Node's util.inspect does.
const custom = Symbol.for('nodejs.util.inspect.custom');
const defaults = { depth: 2, breakLength: 80, compact: 3, maxArrayLength: 100, maxStringLength: 10000, sorted: false };
const escapes = { '\n': '\\n', '\t': '\\t', '\r': '\\r', '\b': '\\b', '\f': '\\f', '\\': '\\\\' };

const plural = (count, what) => `... ${count} more ${what}${count > 1 ? 's' : ''}`;
const isIndex = (key) => typeof key === 'string' && /^(0|[1-9]\d*)$/.test(key);

function quote(text) {
  const mark = ["'", '"', '`'].find((c) => !text.includes(c) && !(c === '`' && text.includes('${'))) ?? "'";
  const escaped = text.replace(/[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]/gu, (c) => {
    const code = c.charCodeAt(0).toString(16).toUpperCase();
    return escapes[c] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`);
  });
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}

function showPrimitive(value, state) {
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'string') return Object.is(value, -0) ? '-0' : String(value);
  const cut = value.length - state.maxStringLength, text = cut > 0 ? value.slice(0, -cut) : value;
  const long = text.length > 16 && text.length > state.breakLength - state.indent - 4;
  const lines = long ? text.match(/[^\n]*\n|[^\n]+/g) : [text];
  return lines.map(quote).join(` +\n${' '.repeat(state.indent + 2)}`) + (cut > 0 ? plural(cut, 'character') : '');
}

function showNested(value, state, depth) {
  state.indent += 2;
  const text = show(value, state, depth + 1);
  state.indent -= 2;
  return text;
}

function showProperty(object, key, state, depth) {
  const { value, get, set } = Object.getOwnPropertyDescriptor(object, key);
  const name = typeof key === 'symbol' ? `[${String(key)}]` : /^[a-zA-Z_]\w*$/.test(key) ? key : quote(key);
  return `${name}: ${get || set ? `[${[get && 'Getter', set && 'Setter'].filter(Boolean).join('/')}]` : showNested(value, state, depth)}`;
}

function showElements(array, state, depth) {
  const items = [];
  let i = 0;
  while (i < array.length && items.length < state.maxArrayLength) {
    const from = i;
    while (i < array.length && !(i in array)) i++;
    items.push(i > from ? `<${i - from} empty item${i - from > 1 ? 's' : ''}>` : showNested(array[i++], state, depth));
  }
  return i < array.length ? [...items, plural(array.length - i, 'item')] : items;
}

function showCollection(collection, state, each) {
  const items = [...collection].slice(0, state.maxArrayLength).map(each);
  return items.length < collection.size ? [...items, plural(collection.size - items.length, 'item')] : items;
}

function showFunction(value, name) {
  if (!/^class\b/.test(Function.prototype.toString.call(value))) return `[${name}${value.name ? `: ${value.name}` : ' (anonymous)'}]`;
  const parent = Object.getPrototypeOf(value).name;
  return `[class ${value.name || '(anonymous)'}${parent ? ` extends ${parent}` : ''}]`;
}

function showError(error, name, state) {
  const shown = error.name === 'Error' && name?.endsWith('Error') ? name : error.name;
  const title = error.message ? `${shown}: ${error.message}` : shown;
  const frames = String(error.stack ?? '').split('\n').filter((line) => /^\s+at /.test(line) && !/\(native\)|node:|\/usr\/lib\/node\//.test(line));
  return (frames.length ? [title, ...frames.slice(0, 10)].join('\n') : `[${title}]`).replaceAll('\n', `\n${' '.repeat(state.indent)}`);
}

// Returns what comes before an object's braces, and how to show what it holds besides properties.
function shapeOf(value, name, state, depth) {
  const nested = (item) => showNested(item, state, depth);
  const tag = value[Symbol.toStringTag], tagged = typeof tag === 'string' && tag !== name ? ` [${tag}]` : '';
  const prefix = (size = '') => `${name ?? `[Object${size}: null prototype]`}${name ? size : ''}${tagged}`;
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView))) {
    return { head: name === 'Array' ? '' : prefix(`(${value.length})`), list: true, items: () => showElements(value, state, depth) };
  }
  if (value instanceof Map) return { head: prefix(`(${value.size})`), items: () => showCollection(value, state, ([k, v]) => `${nested(k)} => ${nested(v)}`) };
  if (value instanceof Set) return { head: prefix(`(${value.size})`), items: () => showCollection(value, state, nested) };
  if (value instanceof WeakMap || value instanceof WeakSet) return { head: prefix(), items: () => ['<items unknown>'] };
  if (value instanceof ArrayBuffer) {
    return { head: prefix(), items: () => [`[Uint8Contents]: <${inspect(Buffer.from(value)).slice(8)}`, `byteLength: ${value.byteLength}`] };
  }
  if (value instanceof Promise) {
    const [status, result] = native.promiseState(value);
    return { head: prefix(), items: () => [status ? (status === 2 ? '<rejected> ' : '') + nested(result) : '<pending>'] };
  }
  if (tag === 'Map Iterator' || tag === 'Set Iterator') throw load('internal/errors').unsupported(`showing a ${tag} without spreading it`);
  if (typeof value === 'function') return { head: showFunction(value, name), bare: true };
  if (value instanceof RegExp) return { head: String(value), bare: true };
  if (value instanceof Date) return { head: isNaN(value) ? 'Invalid Date' : value.toISOString(), bare: true };
  if (value instanceof Error) {
    const hidden = ['cause', 'errors'].filter((key) => Object.getOwnPropertyDescriptor(value, key)?.enumerable === false);
    return { head: showError(value, name, state), bare: true, more: () => hidden.map((key) => `[${key}]: ${nested(value[key])}`) };
  }
  if ([Number, String, Boolean, BigInt, Symbol].some((type) => value instanceof type)) {
    return { head: `[${name}: ${showPrimitive(value.valueOf(), state)}]`, bare: true };
  }
  return { head: name === 'Object' && !tagged ? '' : prefix() };
}

// Lays the many short items of a list out in columns.
function inColumns(items, list, state) {
  const cells = list.length > state.maxArrayLength ? items.slice(0, -1) : items;
  const total = cells.reduce((sum, cell) => sum + cell.length + 2, 0), widest = cells.reduce((most, cell) => Math.max(most, cell.length), 0) + 2;
  if (widest * 3 + state.indent >= state.breakLength || (total / widest <= 5 && widest > 8)) return items;
  const biased = Math.max(widest - 3 - Math.sqrt(widest - total / items.length), 1);
  const count = Math.min(Math.round(Math.sqrt(2.5 * biased * cells.length) / biased),
    Math.floor((state.breakLength - state.indent) / widest), state.compact * 4, 15);
  if (count <= 1) return items;
  const widths = new Array(count).fill(0), rows = [];
  cells.forEach((cell, i) => { widths[i % count] = Math.max(widths[i % count], cell.length); });
  const numeric = items.every((_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint');
  for (let i = 0; i < cells.length; i += count) {
    const row = cells.slice(i, i + count).map((cell, j) => (numeric ? `${cell.padStart(widths[j])}, ` : `${cell}, `.padEnd(widths[j] + 2)));
    rows.push(row.join('').trimEnd().slice(0, -1));
  }
  return rows.concat(items.slice(cells.length));
}

function layOut(value, shape, items, state, depth) {
  const open = (shape.head && `${shape.head} `) + (shape.list ? '[' : '{'), close = shape.list ? ']' : '}';
  if (!items.length) return shape.bare ? shape.head : open + close;
  const rows = shape.list && items.length > 6 && state.compact ? inColumns(items, value, state) : items;
  const width = items.reduce((sum, item) => sum + item.length + 2, state.indent + open.length + (shape.bare ? 9 : 10));
  if (rows.length === items.length && state.lastDepth - depth < state.compact && width <= state.breakLength
    && !open.includes('\n') && !items.some((item) => item.includes('\n'))) {
    return `${open} ${items.join(', ')} ${close}`;
  }
  const margin = `\n${' '.repeat(state.indent)}`;
  return `${open}${margin}  ${rows.join(`,${margin}  `)}${margin}${close}`;
}

function show(value, state, depth) {
  if (Object(value) !== value) return showPrimitive(value, state);
  if (typeof value[custom] === 'function' && value.constructor?.prototype !== value) {
    const shown = value[custom](state.depth - depth, state, inspect);
    if (shown !== value) return typeof shown === 'string' ? shown.replaceAll('\n', `\n${' '.repeat(state.indent)}`) : show(shown, state, depth);
  }
  if (state.path.includes(value)) {
    if (!state.circular.includes(value)) state.circular.push(value);
    return `[Circular *${state.circular.indexOf(value) + 1}]`;
  }
  const prototype = Object.getPrototypeOf(value), name = prototype ? prototype.constructor?.name || 'Object' : undefined;
  const shape = shapeOf(value, name, state, depth);
  const keys = Reflect.ownKeys(ArrayBuffer.isView(value) ? {} : value).filter((key) => Object.prototype.propertyIsEnumerable.call(value, key)
    && !((shape.list || value instanceof String) && isIndex(key)) && !(value instanceof Error && ['name', 'message', 'stack'].includes(key)));
  if (keys.length || (shape.items && (value.length ?? value.size) !== 0)) {
    if (depth > state.depth) return name ? `[${name}]` : shape.head;
    state.lastDepth = depth;
  }
  state.path.push(value);
  const items = shape.items?.() ?? [], properties = keys.map((key) => showProperty(value, key, state, depth));
  items.push(...state.sorted ? properties.sort() : properties, ...shape.more?.() ?? []);
  state.path.pop();
  const reference = state.circular.indexOf(value) + 1;
  if (reference) shape.head = `<ref *${reference}> ${shape.head}`.trimEnd();
  return layOut(value, shape, items, state, depth);
}

function inspect(value, options, depth) {
  const state = { ...defaults, ...options, indent: 0, lastDepth: 0, path: [], circular: [] };
  if (depth !== undefined) state.depth = depth;
  for (const limit of ['depth', 'maxArrayLength', 'maxStringLength']) state[limit] ??= Infinity;
  if (state.compact === true) state.compact = Infinity;
  return show(value, state, 0);
}

module.exports = Object.assign(inspect, { custom, defaultOptions: defaults });
