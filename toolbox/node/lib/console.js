const counts = new Map(), starts = new Map();
let indent = '';

// Plain values need no formatter, which saves loading it.
const isPlain = (value) => (typeof value === 'string' ? !value.includes('%') : typeof value === 'number' && value !== 0);
const format = (args) => (args.every(isPlain) ? args.join(' ') : load('util').format(...args));

const printer = (fd) => (...args) => {
  const text = format(args);
  native.write(fd, `${indent ? text.replace(/^/gm, indent) : text}\n`, -1);
};
const log = printer(1), error = printer(2);

function table(data, wanted) {
  if (typeof data !== 'object' || data === null) return log(data);
  const show = (value) => load('util').inspect(value, { depth: 0, breakLength: Infinity });
  const rows = Object.entries(data), isRow = (value) => typeof value === 'object' && value !== null;
  const keys = wanted ?? [...new Set(rows.flatMap(([, row]) => (isRow(row) ? Object.keys(row) : [])))];
  const columns = [['(index)', ...rows.map(([index]) => index)],
    ...keys.map((key) => [key, ...rows.map(([, row]) => (isRow(row) && key in row ? show(row[key]) : ''))])];
  if (!rows.every(([, row]) => isRow(row))) columns.push(['Values', ...rows.map(([, row]) => (isRow(row) ? '' : show(row)))]);
  const widths = columns.map((cells) => cells.reduce((most, cell) => Math.max(most, cell.length), 0));
  const rule = ([left, middle, right]) => left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const line = (i) => `│ ${columns.map((cells, column) => cells[i].padEnd(widths[column])).join(' │ ')} │`;
  log([rule('┌┬┐'), line(0), rule('├┼┤'), ...rows.map((_, i) => line(i + 1)), rule('└┴┘')].join('\n'));
}

function timeLog(label = 'default', ...more) {
  const ms = native.now() - starts.get(label);
  log('%s: %s', label, ms < 1000 ? `${Number(ms.toFixed(3))}ms` : `${(ms / 1000).toFixed(3)}s`, ...more);
}

module.exports = {
  log, info: log, debug: log, error, warn: error, table, timeLog,
  dir: (value, options) => log('%s', load('util').inspect(value, options)),
  trace: (...args) => error('%s', `Trace: ${format(args)}\n${new Error().stack.replace(/.*\n/, '').trimEnd()}`),
  assert(holds, ...args) { if (!holds) error('%s', `Assertion failed${args.length ? `: ${format(args)}` : ''}`); },
  count: (label = 'default') => log('%s: %d', label, counts.set(label, (counts.get(label) ?? 0) + 1).get(label)),
  countReset: (label = 'default') => void counts.delete(label),
  group(...args) { if (args.length) log(...args); indent += '  '; },
  groupEnd() { indent = indent.slice(2); },
  time: (label = 'default') => void starts.set(label, native.now()),
  timeEnd(label = 'default') { timeLog(label); starts.delete(label); },
};
