'use strict';
const { requestClass } = require('../internal/callbacks');

module.exports = { ShutdownWrap: requestClass('SHUTDOWNWRAP'), WriteWrap: requestClass('WRITEWRAP') };
