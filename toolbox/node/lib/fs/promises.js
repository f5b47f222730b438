const { calls, constants } = load('internal/files');

const promises = Object.fromEntries(Object.entries(calls).filter(([name]) => !/^(f.*|open|close|read|write)$/.test(name))
  .map(([name, call]) => [name, async (...args) => call(...args)]));

module.exports = load('internal/errors').lacking({ ...promises, constants }, 'fs.promises', 'chown glob open opendir statfs watch');
