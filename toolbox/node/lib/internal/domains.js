// International domain names. Their tables are loaded only for a name that needs them.
'use strict';

const isPlain = (name) => /^[\w.*-]*$/.test(name) && !/xn--/i.test(name);

module.exports = {
  toASCII: (name, options) => (isPlain(name) ? name.toLowerCase() : require('../../vendor/tr46').toASCII(name, options)),
  toUnicode: (name) => (isPlain(name) ? name : require('../../vendor/tr46').toUnicode(name).domain),
};
