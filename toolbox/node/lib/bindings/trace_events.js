// Nothing is traced, as in a Node that is built without it.
'use strict';

const disabled = new Uint8Array(1);

module.exports = {
  getCategoryEnabledBuffer: () => disabled,
  isTraceCategoryEnabled: () => false,
  setTraceCategoryStateUpdateHandler() {},
  trace() {},
};
