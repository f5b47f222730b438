// fs.watch and fs.watchFile. Nothing tells a guest of changes, so both look at intervals.
'use strict';
const { makeCallback } = require('./callbacks');
const { decode, encode } = require('./encodings');
const { STAT_FIELDS, typeOfPath } = require('./files');
const { Handle } = require('./loop');
const { listFolder, statFields } = require('./paths');

const WATCH_INTERVAL = 50;
const S_IFDIR = 0o40000;
const [MODE, INODE, SIZE, FIRST_CHANGE_TIME] = [1, 7, 8, 12];

function versionOf(fields) {
  return typeof fields === 'number' ? fields : [fields[MODE], fields[SIZE], ...fields.subarray(FIRST_CHANGE_TIME)].join();
}

class Poller extends Handle {
  #timer;

  repeat(look, interval) {
    this.#timer = require('node:timers').setInterval(look, interval).unref();
    this.setActive(true);
  }

  get initialized() {
    return this.#timer !== undefined;
  }

  release() {
    require('node:timers').clearInterval(this.#timer);
  }
}

class StatWatcher extends Poller {
  #asBigInt;

  constructor(asBigInt) {
    super('STATWATCHER');
    this.#asBigInt = asBigInt;
  }

  #report(now, before) {
    const fields = new Float64Array(2 * STAT_FIELDS);
    if (typeof now !== 'number') fields.set(now);
    if (typeof before !== 'number') fields.set(before, STAT_FIELDS);
    makeCallback(this, this.onchange, typeof now === 'number' ? now : 0, this.#asBigInt ? BigInt64Array.from(fields, BigInt) : fields);
  }

  start(path, interval) {
    let before = statFields(path, 0);
    let isReported = typeof before !== 'number'; // that a file is missing is told once
    this.repeat(() => {
      const now = statFields(path, 0);
      if (!isReported || versionOf(now) !== versionOf(before)) this.#report(now, before);
      isReported = true;
      before = now;
    }, interval);
    return 0;
  }
}

// Returns the facts of a file, or of each in a folder, by name.
function survey(path) {
  if (typeOfPath(path) !== S_IFDIR) return new Map([[path.slice(path.lastIndexOf('/') + 1), statFields(path, 0)]]);
  try {
    return new Map(listFolder(path, 'utf8', 'watch').map(({ name }) => [name, statFields(`${path}/${name}`, 0)]));
  } catch {
    return new Map();
  }
}

function eventBetween(before, now) {
  if (before?.[INODE] !== now?.[INODE]) return 'rename';
  return before?.[INODE] !== undefined && (now[MODE] & S_IFDIR) === 0 && versionOf(before) !== versionOf(now) ? 'change' : undefined;
}

class FSEvent extends Poller {
  constructor() {
    super('FSEVENTWRAP');
  }

  start(path, isPersistent, isRecursive, encoding) {
    const type = typeOfPath(`${path}`);
    if (type < 0) return type;
    let before = survey(`${path}`);
    if (!isPersistent) this.unref();
    this.repeat(() => {
      const now = survey(`${path}`);
      for (const name of new Set([...before.keys(), ...now.keys()])) {
        const event = eventBetween(before.get(name), now.get(name));
        if (event && !this.isClosed) makeCallback(this, this.onchange, 0, event, decode(encode(name), encoding));
      }
      before = now;
    }, WATCH_INTERVAL);
    return 0;
  }
}

module.exports = { FSEvent, StatWatcher };
