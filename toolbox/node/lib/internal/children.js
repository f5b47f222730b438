// Starting commands of the shell.
'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { AF_UNIX, SOCK_STREAM } = require('./addresses');
const { O_CLOEXEC, O_NONBLOCK } = require('./files');
const { Arena } = require('./memory');

const { c } = native;
const { signals } = binding('constants').os;
const { UV_EPERM } = binding('uv');
const [SEARCH_PATH, NEW_SESSION] = [1, 8];
const ALL_SIGNALS = 0xffffffff;
const CLOSED = -1;
const [F_SETFL, O_RDWR] = [4, 2];
const STANDARD_STREAMS = 3;

// Returns the parent's end and the child's, or a negative errno. Standard streams are pipes, which /dev/stdin can open.
function openChannel(fd, isChannel) {
  const ends = new Int32Array(2);
  const isPipe = fd < STANDARD_STREAMS && !isChannel;
  const error = isPipe ? c.pipe2(ends, O_CLOEXEC) : c.socketpair(AF_UNIX, SOCK_STREAM | O_CLOEXEC, 0, ends);
  if (error) return error;
  if (isPipe && fd === 0) ends.reverse();
  c.fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return ends;
}

// Returns the child's descriptor for one entry of stdio, or a negative errno, and notes what it opens.
function childDescriptor(entry, fd, parentEnds, childEnds) {
  if (entry.type === 'inherit' || entry.type === 'fd') return entry.fd;
  if (entry.type === 'wrap') return entry.handle.fd;
  if (entry.type === 'ignore') {
    if (fd >= STANDARD_STREAMS) return CLOSED;
    childEnds.push(c.open('/dev/null', O_RDWR | O_CLOEXEC, 0));
    return childEnds.at(-1);
  }
  const ends = openChannel(fd, entry.ipc);
  if (typeof ends === 'number') return ends;
  parentEnds[fd] = ends[0];
  childEnds.push(ends[1]);
  return ends[1];
}

function start({ file, args, envPairs, cwd, detached, uid, gid }, fds) {
  if ((uid ?? c.getuid()) !== c.getuid() || (gid ?? c.getgid()) !== c.getgid()) return UV_EPERM;
  const arena = new Arena();
  return c.vsh_spawn(Uint32Array.of(
    arena.string(file),
    arena.strings(args ?? [file]),
    arena.strings(envPairs ?? []),
    cwd ? arena.string(cwd) : 0,
    arena.hold(Int32Array.from(fds)),
    fds.length,
    SEARCH_PATH | (detached ? NEW_SESSION : 0),
    0,
    ALL_SIGNALS,
    ALL_SIGNALS,
  ));
}

// Returns the child's id or a negative errno, and the parent's end of each pipe by the child's descriptor. Those are open either way.
function spawn(options) {
  const [parentEnds, childEnds] = [[], []];
  const fds = options.stdio.map((entry, fd) => childDescriptor(entry, fd, parentEnds, childEnds));
  const pid = fds.find((fd) => fd < CLOSED) ?? start(options, fds);
  for (const fd of childEnds) c.close(fd);
  return { pid, parentEnds };
}

// Returns how a child has ended, or undefined if it has not and is not waited for.
function reap(pid, shouldWait) {
  const WNOHANG = 1;
  const status = new Int32Array(1);
  if (c.waitpid(pid, status, shouldWait ? 0 : WNOHANG) === 0) return undefined;
  const signal = Object.keys(signals).find((name) => signals[name] === (status[0] & 0x7f));
  return { code: status[0] >> 8, signal };
}

module.exports = { reap, spawn };
