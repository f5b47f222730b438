// Takes the types out of TypeScript, in place of Node's amaro. Sucrase does the work, and keeps each line where it was.
'use strict';
const { parse, transform, TokenType } = require('sucrase');

const PARAMETER_MODIFIERS = new Set(['public', 'private', 'protected', 'readonly', 'override']);
const VALUE_KEYWORDS = new Set(['const', 'let', 'var', 'function', 'class', 'enum']);

// The library makes its own error of this.
function failure(code, message, source, offset, filename) {
  const before = source.slice(0, offset).split('\n');
  const line = source.slice(offset - before.at(-1).length).split('\n', 1)[0];
  return { code, message, filename, startLine: before.length, snippet: `${line}\n${' '.repeat(before.at(-1).length)}^\n` };
}

// Returns the index of the token that closes the bracket at this one.
function closing(words, open) {
  const closer = words[open] === '(' ? ')' : '}';
  let depth = 0;
  return words.findIndex((word, i) => {
    if (i >= open && (word === words[open] || (closer === '}' && word === '${'))) depth++;
    return i > open && word === closer && --depth === 0;
  });
}

// Reports whether a namespace at this token holds more than types. Sucrase would drop it either way.
function isNamespaceWithValues(words, i) {
  const open = words.indexOf('{', i);
  const isNamespace = open > i + 1 && /^[\w$]+(\.[\w$]+)*$/.test(words.slice(i + 1, open).join(''));
  if (!isNamespace) return false;
  return words.slice(open, closing(words, open)).some((word, j) => VALUE_KEYWORDS.has(word) && words[open + j - 1] !== 'declare');
}

// Returns the name of what starts at this token, if it is TypeScript that makes code.
function codeMakingSyntax(tokens, words, i, isTransforming) {
  const [token, word] = [tokens[i], words[i]];
  if ((word === 'namespace' || word === 'module') && token.isType && isNamespaceWithValues(words, i)) return 'namespace declaration';
  if (isTransforming) return undefined;
  if (token.type === TokenType._enum && !token.isType) return 'enum';
  if (token.type === TokenType._import && !token.isType && words[i + 2] === '=') return 'import equals declaration';
  if (token.type === TokenType._export && words[i + 1] === '=') return 'export assignment';
  if (word !== 'constructor' || words[i + 1] !== '(') return undefined;
  const parameters = words.slice(i + 1, closing(words, i + 1));
  const startsParameter = (j) => /^[(,]$/.test(parameters[j - 1]);
  const isProperty = (next, j) => PARAMETER_MODIFIERS.has(next) && startsParameter(j) && /^[\w$]/.test(parameters[j + 1] ?? '');
  return parameters.some(isProperty) ? 'parameter property' : undefined;
}

function refuseCodeMakingSyntax(source, filename, isTransforming) {
  const { tokens } = parse(source, false, true, false);
  const words = tokens.map(({ start, end }) => source.slice(start, end));
  for (let i = 0; i < tokens.length; i++) {
    const isAmbient = words[i] === 'declare' && /^(namespace|module|global)$/.test(words[i + 1]) && tokens[i].isType;
    if (isAmbient) i = Math.max(closing(words, words.indexOf('{', i)), i);
    const name = codeMakingSyntax(tokens, words, i, isTransforming);
    const where = isTransforming ? 'vsh' : 'strip-only mode';
    if (name) throw failure('UnsupportedSyntax', `TypeScript ${name} is not supported in ${where}`, source, tokens[i].start, filename);
  }
}

module.exports = function transformSync(source, { mode, filename }) {
  try {
    refuseCodeMakingSyntax(source, filename, mode === 'transform');
    return { code: transform(source, { transforms: ['typescript'], disableESTransforms: true, keepUnusedImports: true }).code };
  } catch (error) {
    throw error instanceof Error ? failure('InvalidSyntax', error.message, source, error.pos ?? 0, filename) : error;
  }
};
