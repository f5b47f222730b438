// The image is no snapshot of Node's kind, so the library's callbacks for those are never called.
'use strict';

module.exports = { setSerializeCallback() {}, setDeserializeCallback() {}, setDeserializeMainFunction() {} };
