'use strict';

module.exports = { isSea: () => false };
