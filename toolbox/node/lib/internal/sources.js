// The text of what has been compiled, for messages that quote a line.
'use strict';
const { readText } = require('./files');

const MOST_KEPT = 64;
const withoutFile = new Map(); // the latest sources that are no file's, by name

function pathOf(name) {
  if (name.startsWith('/')) return name;
  return name.startsWith('file:///') && !/%(?![0-9a-f]{2})/i.test(name) ? unescapePath(name.slice('file://'.length)) : null;
}

function unescapePath(path) {
  try {
    return decodeURIComponent(path.replace(/[?#].*/, ''));
  } catch {
    return null;
  }
}

function remember(name, source) {
  withoutFile.delete(name);
  withoutFile.set(name, source);
  if (withoutFile.size > MOST_KEPT) withoutFile.delete(withoutFile.keys().next().value);
}

function sourceLine(name, number) {
  const path = pathOf(name);
  const source = withoutFile.get(name) ?? (path && readText(path)) ?? '';
  let start = 0;
  for (let line = 1; line < number; line++) {
    start = source.indexOf('\n', start) + 1;
    if (start === 0) return '';
  }
  const end = source.indexOf('\n', start);
  return source.slice(start, end < 0 ? source.length : end).replace(/\r$/, '');
}

// Returns the lines with which Node points at the place of an error.
function arrowAt([file, line, column]) {
  const LONGEST = 1020;
  const text = sourceLine(file, line);
  if (text.length > LONGEST) return `${file}:${line}\n`;
  return `${file}:${line}\n${text}\n${text.slice(0, column - 1).replace(/[^\t]/g, ' ')}^\n`;
}

module.exports = { arrowAt, pathOf, remember, sourceLine };
