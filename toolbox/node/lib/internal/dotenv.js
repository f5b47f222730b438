// The files of --env-file and util.parseEnv.
'use strict';

const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([^\s#=][^\n=]*?)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;

module.exports = function parseEnv(text) {
  const found = new Map();
  for (const [, name, double, single, backticks, plain] of text.replace(/^\ufeff/, '').replaceAll('\r', '').matchAll(ASSIGNMENT)) {
    found.set(name, double?.replaceAll('\\n', '\n') ?? single ?? backticks ?? plain.trim());
  }
  return Object.fromEntries([...found.keys()].sort().map((name) => [name, found.get(name)]));
};
