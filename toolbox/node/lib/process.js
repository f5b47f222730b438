const EventEmitter = load('events'), loop = load('internal/loop'), { check, lacking } = load('internal/errors');

const variables = Object.fromEntries(native.env().map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]));
const nanoseconds = () => BigInt(Math.round(native.now() * 1e6));
let exiting = false;

function hrtime([seconds, rest] = [0, 0]) {
  const time = nanoseconds() - BigInt(seconds) * 1000000000n - BigInt(rest);
  return [Number(time / 1000000000n), Number(time % 1000000000n)];
}

const process = Object.assign(new EventEmitter(), {
  argv: ['/usr/bin/node', ...native.scriptArguments ?? []],
  argv0: native.argv[0],
  execArgv: [],
  execPath: '/usr/bin/node',
  env: new Proxy(variables, { set: (target, name, value) => Reflect.set(target, name, `${value}`) }),
  exitCode: undefined,
  platform: 'linux',
  arch: 'wasm32',
  title: 'node',
  version: `quickjs-${native.version}`,
  versions: { quickjs: native.version },
  pid: native.getpid(0),
  ppid: native.getpid(1),
  hrtime: Object.assign(hrtime, { bigint: nanoseconds }),
  uptime: () => native.now() / 1000,
  cwd: () => native.getcwd(),
  chdir: (dir) => void check(native.chdir(dir), 'chdir', dir),
  getuid: () => 1000,
  getgid: () => 1000,
  nextTick: (callback, ...args) => void loop.ticks.push(() => callback(...args)),
  emitWarning: (warning) => console.error(`Warning: ${warning?.message ?? warning}`),
  kill: (pid, signal = 'SIGTERM') => check(native.kill(pid, load('os').constants.signals[signal] ?? signal), 'kill') === 0,
  umask(mask) {
    const old = native.umask(typeof mask === 'string' ? parseInt(mask, 8) : mask ?? 0);
    if (mask === undefined) native.umask(old);
    return old;
  },
  exit(status) {
    process.exitCode = status ?? process.exitCode;
    if (!exiting) {
      exiting = true;
      process.emit('exit', process.exitCode ?? 0);
    }
    native.exit(Number(process.exitCode ?? 0));
  },
});

['stdin', 'stdout', 'stderr'].forEach((name, fd) => {
  let stream;
  const get = () => stream ??= new (load('internal/streams')[fd ? 'WriteStream' : 'ReadStream'])(fd);
  Object.defineProperty(process, name, { get, enumerable: true });
});

module.exports = lacking(process, 'process', 'abort binding cpuUsage dlopen memoryUsage resourceUsage setuid setgid');
