'use strict';
const { aliases, current, embedder, options } = require('../internal/command-line');

module.exports = {
  getCLIOptionsValues: () => current.values,
  getCLIOptionsInfo: () => ({ options, aliases }),
  getEmbedderOptions: () => embedder,
};
