'use strict';
const { decode } = require('../internal/encodings');
const { listFolder } = require('../internal/paths');
const { withRequest } = require('../internal/requests');

function opendir(path) {
  const entries = listFolder(path, 'buffer', 'opendir');
  function read(encoding, count) {
    return entries.length === 0 ? null : entries.splice(0, count).flatMap(({ name, type }) => [decode(name, encoding), type]);
  }
  return { read: withRequest(2, read), close: withRequest(0, () => {}) };
}

module.exports = { opendir: withRequest(2, opendir), opendirSync: opendir };
