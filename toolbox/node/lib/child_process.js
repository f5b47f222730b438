const { check, coded, lacking, refuseOptions, unsupported } = load('internal/errors'), { poll } = load('internal/loop');
const { signals } = load('os').constants;

const packed = (list) => list.map((item) => `${item}\0`).join('');

// Returns the descriptor that the child gets, and for a pipe the parent's end too.
function connect(how, fd) {
  if (how === 'inherit') return { child: fd };
  if (typeof (how?.fd ?? how) === 'number') return { child: how.fd ?? how };
  if (how === 'ignore') return { child: check(native.open('/dev/null', 'r+'), 'open'), owned: true };
  if (how && how !== 'pipe') throw unsupported(`stdio of ${how}`);
  const ends = check(native.pipe(), 'pipe');
  return { child: ends[fd ? 1 : 0], fd: ends[fd ? 0 : 1], write: fd === 0, chunks: [], owned: true };
}

// Feeds and drains the pipes until they end, and returns the code of an error that stopped that.
function exchange(pipes, input, deadline, most) {
  const open = new Set(pipes);
  try {
    while (open.size) {
      if (native.now() >= deadline) return 'ETIMEDOUT';
      for (const pipe of poll([...open], Math.ceil(deadline - native.now()))) {
        const chunk = pipe.write ? input.subarray(0, 4096) : Buffer.alloc(65536), count = native[pipe.write ? 'write' : 'read'](pipe.fd, chunk, -1);
        if (count <= 0 && open.delete(pipe)) native.close(pipe.fd);
        else if (pipe.write) input = input.subarray(count);
        else if (pipe.chunks.push(chunk.subarray(0, count)) && (most -= count) < 0) return 'ENOBUFS';
      }
    }
  } finally {
    for (const pipe of open) native.close(pipe.fd);
  }
}

function wait(pid, deadline) {
  let status;
  while ((status = native.wait(pid, deadline === Infinity)) === null && native.now() < deadline) poll([], 1);
  return status;
}

const withArgs = (args, options) => (Array.isArray(args) ? [args, options ?? {}] : [[], args ?? options ?? {}]);

function spawnSync(file, ...rest) {
  let [args, options] = withArgs(...rest);
  refuseOptions('child_process', options, 'uid', 'gid', 'signal', 'detached');
  if (options.shell) [file, args] = [options.shell === true ? '/bin/sh' : options.shell, ['-c', [file, ...args].join(' ')]];
  const streams = [0, 1, 2].map((fd) => connect(fd === 0 && options.input ? 'pipe' : Array.isArray(options.stdio) ? options.stdio[fd] : options.stdio, fd));
  const env = Object.entries(options.env ?? process.env).filter(([, value]) => value !== undefined).map((entry) => entry.join('='));
  const pid = native.spawn(file, packed([options.argv0 ?? file, ...args]), packed(env), String(options.cwd ?? ''), Int32Array.from(streams, (stream) => stream.child));
  for (const stream of streams) if (stream.owned) native.close(stream.child);

  const deadline = options.timeout ? native.now() + options.timeout : Infinity;
  let code = exchange(streams.filter((stream) => stream.chunks), Buffer.from(options.input ?? ''), deadline, options.maxBuffer ?? 1 << 20);
  const failure = (reason) => Object.assign(coded(reason, `spawnSync ${file} ${reason}`), { syscall: `spawnSync ${file}`, path: file, spawnargs: args });
  try {
    check(pid, 'spawn');
  } catch (error) {
    return { error: failure(error.code), status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null };
  }
  let status = code ? null : wait(pid, deadline);
  if (status === null) {
    code ??= 'ETIMEDOUT';
    process.kill(pid, options.killSignal);
    status = wait(pid, Infinity);
  }
  const text = (bytes) => (options.encoding && options.encoding !== 'buffer' ? bytes.toString(options.encoding) : bytes);
  const output = streams.map(({ chunks }, fd) => (fd && chunks ? text(Buffer.concat(chunks)) : null));
  const signal = status & 127 ? Object.keys(signals).find((name) => signals[name] === status) ?? status : null;
  return { ...code && { error: failure(code) }, status: signal ? null : status >> 8, signal, output, pid, stdout: output[1], stderr: output[2] };
}

const failureOf = (result, command) => result.error
  ?? (result.status === 0 ? null : new Error(`Command failed: ${command}${result.stderr?.length ? `\n${result.stderr}` : ''}`));

function execFileSync(file, ...rest) {
  const [args, options] = withArgs(...rest), result = spawnSync(file, args, options), error = failureOf(result, [file, ...args].join(' '));
  if (!options.stdio && result.stderr) process.stderr.write(result.stderr);
  if (error) throw Object.assign(error, result);
  return result.stdout;
}

// The child runs to its end in a later turn of the loop.
function execFile(file, ...rest) {
  const callback = typeof rest.at(-1) === 'function' ? rest.pop() : () => {}, [args, options] = withArgs(...rest);
  setImmediate(() => {
    const result = spawnSync(file, args, { encoding: 'utf8', ...options }), cmd = [file, ...args].join(' '), error = failureOf(result, cmd);
    callback(error && Object.assign(error, { code: error.code ?? result.status, signal: result.signal, cmd }), result.stdout ?? '', result.stderr ?? '');
  });
}

const exec = (command, ...rest) => execFile(command, { shell: true, ...rest[0] }, rest.find((arg) => typeof arg === 'function') ?? (() => {}));

for (const call of [exec, execFile]) {
  call[Symbol.for('nodejs.util.promisify.custom')] = (...args) => new Promise((resolve, reject) => {
    call(...args, (error, stdout, stderr) => (error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr })));
  });
}

module.exports = lacking({
  spawnSync, execFileSync, execFile, exec,
  execSync: (command, options) => execFileSync(command, { shell: true, ...options }),
}, 'child_process', 'spawn fork');
