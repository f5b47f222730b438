'use strict';

module.exports = { FSEvent: require('../internal/watching').FSEvent };
