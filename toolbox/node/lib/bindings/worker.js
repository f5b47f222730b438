'use strict';
const { unsupported } = require('../bindings');

module.exports = {
  getEnvMessagePort: () => undefined,
  Worker: function Worker() {
    throw unsupported('a Worker, or module.register, which starts one,');
  },
};
