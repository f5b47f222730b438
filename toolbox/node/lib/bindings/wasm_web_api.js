// There is no WebAssembly.compileStreaming for it to serve.
'use strict';

module.exports = { setImplementation() {} };
