// Time zones. Their offsets come from libc, and their names from what extract-intl.js recorded.
// A zone is {id, offsetAt}, with times in milliseconds and offsets in seconds.
'use strict';
const { c } = require('native');
const { unsupported } = require('../bindings');
const { exists } = require('../internal/files');
const { recorded } = require('./service');

const { env } = require('node:process');
const FOLDER = '/usr/share/zoneinfo';
const TM_GMTOFF = 9;
const HALF_YEAR = 365.2425 * 86400000 / 2;
const LAST_NAMED = Date.UTC(9999, 11, 31);
const UTC = { id: 'UTC', offsetAt: () => 0 };
const fields = new Int32Array(16);

function setZone(setting) {
  if (setting === undefined) c.unsetenv('TZ');
  else c.setenv('TZ', setting, true);
}

function systemZone(id, setting) {
  function offsetAt(time) {
    setZone(setting);
    c.localtime_r(BigInt64Array.of(BigInt(Math.floor(time / 1000))), fields);
    setZone(env.TZ);
    return fields[TM_GMTOFF];
  }
  return id === 'UTC' ? UTC : { id, offsetAt };
}

function idOf(name) {
  if (name === 'UTC') return name;
  const ids = recorded('zones');
  return Object.hasOwn(ids, name.toLowerCase()) ? ids[name.toLowerCase()] : undefined;
}

function namedZone(name) {
  const [, sign, hours, minutes = '00'] = /^([-+])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(name) ?? [];
  if (sign !== undefined) {
    const offset = Number(`${sign}1`) * (3600 * hours + 60 * minutes);
    return { id: `${offset < 0 ? '-' : '+'}${hours}:${minutes}`, offsetAt: () => offset, isFixed: true };
  }
  const id = idOf(name);
  if (id === 'UTC' || (id !== undefined && exists(`${FOLDER}/${id}`))) return systemZone(id, `:${id}`);
  if (id !== undefined || (/^\w[\w/+-]*$/.test(name) && exists(`${FOLDER}/${name}`))) throw unsupported(`The time zone ${name}`);
  throw new RangeError(`Invalid time zone specified: ${name}`);
}

const localSetting = () => env.TZ;
const localZone = () => systemZone(idOf(env.TZ?.replace(/^:/, '') || 'UTC'), env.TZ);

function offsetName(offset, isLong, { minus, zeroOffsets }) {
  if (offset === 0) return zeroOffsets[Number(isLong)];
  const size = Math.abs(offset);
  const [hours, minutes, seconds] = [size / 3600, size / 60 % 60, size % 60].map((count) => `${Math.floor(count)}`.padStart(2, '0'));
  const digits = `${hours}:${minutes}:${seconds}`.replace(/:00$/, '');
  return `GMT${offset < 0 ? minus : '+'}${isLong ? digits : digits.replace(/^0|:00$/g, '')}`;
}

// A zone's names were sampled twice a year. Between two samples that disagree, the name is not known.
function zoneName(zone, time, style, calendar) {
  const offset = zone.offsetAt(time);
  const isLong = style.startsWith('long');
  if (style.endsWith('Offset') || (zone.isFixed && offset !== 0)) return offsetName(offset, isLong, calendar);
  if (zone === UTC) return calendar.universal[Number(isLong)];
  const spans = recorded(`zone-names-${calendar.locale}`)[zone.id]?.[offset] ?? [];
  const sample = time / HALF_YEAR;
  const span = spans.find(([first, last], index) => {
    return sample >= (index === 0 ? Math.max(first - 1, 0) : first) && (index === spans.length - 1 ? time < LAST_NAMED : sample <= last);
  });
  if (span === undefined) throw unsupported(`The name of the time zone ${zone.id ?? env.TZ} at ${new Date(time).toISOString()}`);
  return span[isLong ? 3 : 2] ?? offsetName(offset, isLong, calendar);
}

module.exports = { localSetting, localZone, namedZone, zoneName };
