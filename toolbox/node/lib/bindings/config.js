'use strict';

module.exports = { hasInspector: false, hasTracing: false, fipsMode: false, getDefaultLocale: () => 'en-US' };
