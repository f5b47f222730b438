const { calls, Stats, Dirent, optionsOf, constants } = load('internal/files'), { lacking, refuseOptions, wrongType } = load('internal/errors');

const fs = {
  Stats, Dirent, constants,
  get promises() { return load('fs/promises'); },
  existsSync(path) {
    try {
      return calls.access(path) === undefined;
    } catch {
      return false;
    }
  },
  createReadStream(path, options) {
    refuseOptions('createReadStream', options, 'start', 'end', 'fd');
    const { encoding } = optionsOf(options), stream = new (load('internal/streams').ReadStream)(calls.open(path), true);
    return encoding ? stream.setEncoding(encoding) : stream;
  },
  createWriteStream(path, options) {
    refuseOptions('createWriteStream', options, 'start', 'fd');
    return new (load('internal/streams').WriteStream)(calls.open(path, options?.flags ?? 'w', options?.mode));
  },
};

for (const [name, call] of Object.entries(calls)) {
  fs[`${name}Sync`] = call;
  fs[name] = (...args) => {
    const callback = args.pop();
    if (typeof callback !== 'function') throw wrongType('cb', 'of type function', callback);
    setImmediate(() => {
      let result;
      try {
        result = call(...args);
      } catch (error) {
        return callback(error);
      }
      callback(null, ...result === undefined ? [] : [result], ...name === 'read' || name === 'write' ? [args[1]] : []);
    });
  };
}

module.exports = lacking(fs, 'fs', 'chown chownSync fchmod fchmodSync glob globSync opendir opendirSync statfs statfsSync watch watchFile');
