const signals = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGABRT: 6, SIGKILL: 9, SIGUSR1: 10, SIGSEGV: 11, SIGUSR2: 12, SIGPIPE: 13, SIGALRM: 14, SIGTERM: 15 };
const homedir = () => process.env.HOME ?? '/home/user';

module.exports = load('internal/errors').lacking({
  EOL: '\n',
  devNull: '/dev/null',
  constants: { signals },
  homedir,
  arch: () => process.arch,
  platform: () => process.platform,
  type: () => 'Linux',
  endianness: () => 'LE',
  availableParallelism: () => 1,
  hostname: () => load('fs').readFileSync('/etc/hostname', 'utf8').trim(),
  tmpdir: () => (process.env.TMPDIR || '/tmp').replace(/(.)\/$/, '$1'),
  userInfo: () => ({ uid: process.getuid(), gid: process.getgid(), username: 'user', homedir: homedir(), shell: '/bin/bash' }),
}, 'os', 'cpus freemem getPriority loadavg machine networkInterfaces release setPriority totalmem uptime version');
