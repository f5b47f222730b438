'use strict';
const { describeErrno, systemErrors } = require('../internal/errors');

module.exports = {
  errname: (errno) => describeErrno(errno)[0],
  getErrorMessage: (errno) => describeErrno(errno)[1],
  getErrorMap: () => new Map(systemErrors),
};
