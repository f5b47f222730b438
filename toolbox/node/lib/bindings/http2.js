// The module loads, as packages take its constants. A session cannot be made.
'use strict';

module.exports = { setCallbackFunctions() {} };
