// The names in a certificate, as Node prints them.
'use strict';
const { c, stringAt } = require('native');
const { decode } = require('../internal/encodings');
const { textIn, wordsAt } = require('../internal/memory');
const { copyAt, itemsOf, printed, scoped } = require('./openssl');

const [ESCAPE_2253, ESCAPE_CONTROLS, ESCAPE_HIGH, AS_UTF8] = [0x1, 0x2, 0x4, 0x10];
const MULTILINE = 4 << 16;
const RFC_2253 = 0x1110317;
const [NID_SUBJECT_ALT_NAME, NID_EXT_KEY_USAGE, NID_INFO_ACCESS] = [85, 126, 177];
const TEXT_NAME_LABELS = { 1: 'email', 2: 'DNS', 6: 'URI' };
const DIRECTORY_NAME = 4;

const stringBytes = (string) => copyAt(c.ASN1_STRING_get0_data(string), c.ASN1_STRING_length(string));

function objectText(object, isNumeric) {
  const text = new Uint8Array(256);
  c.OBJ_obj2txt(text, text.length, object, isNumeric);
  return textIn(text);
}

const nameLines = (name) => printed((out) => c.X509_NAME_print_ex(out, name, 0, ESCAPE_2253 | ESCAPE_CONTROLS | AS_UTF8 | MULTILINE));

function nameFields(name) {
  const fields = { __proto__: null };
  for (let i = 0; i < c.X509_NAME_entry_count(name); i++) {
    const entry = c.X509_NAME_get_entry(name, i);
    const object = c.X509_NAME_ENTRY_get_object(entry);
    const nid = c.OBJ_obj2nid(object);
    const field = nid ? stringAt(c.OBJ_nid2sn(nid)) : objectText(object, true);
    const value = printed((out) => c.ASN1_STRING_print_ex(out, c.X509_NAME_ENTRY_get_data(entry), AS_UTF8));
    fields[field] = field in fields ? [fields[field], value].flat() : value;
  }
  return fields;
}

// checkServerIdentity parses the list of names, so one that could pass for several becomes a string of JSON.
function quoteIfUnsafe(text) {
  if (!/[^ -~\u0100-\uffff]|["\\,']/.test(text)) return text;
  const escape = (unit) => ('"\\'.includes(unit) ? `\\${unit}` : `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `"${text.replace(/[^ -~\u0100-\uffff]|["\\,]/g, escape)}"`;
}

function generalName(name) {
  const [kind, value] = wordsAt(name, 2);
  if (kind in TEXT_NAME_LABELS) return `${TEXT_NAME_LABELS[kind]}:${quoteIfUnsafe(decode(stringBytes(value), 'latin1'))}`;
  if (kind === DIRECTORY_NAME) {
    return `DirName:${quoteIfUnsafe(printed((out) => c.X509_NAME_print_ex(out, value, 0, RFC_2253 & ~(ESCAPE_HIGH | ESCAPE_CONTROLS))))}`;
  }
  const [label, ...rest] = printed((out) => c.GENERAL_NAME_print(out, name)).split(':');
  return `${label}:${quoteIfUnsafe(rest.join(':'))}`;
}

// Describes each item of an extension that is a list. It returns undefined if there is no such extension.
const listIn = (certificate, nid, free, describe) => scoped((keep) => {
  const list = keep(c.X509_get_ext_d2i(certificate, nid, null, null), free);
  return list === 0 ? undefined : itemsOf(list).map(describe);
});

function accessLine(description) {
  const [method, location] = wordsAt(description, 2);
  return `${objectText(method, false)} - ${generalName(location)}`;
}

const alternativeNames = (certificate) => listIn(certificate, NID_SUBJECT_ALT_NAME, c.GENERAL_NAMES_free, generalName)?.join(', ');
const accessLines = (certificate) => listIn(certificate, NID_INFO_ACCESS, c.AUTHORITY_INFO_ACCESS_free, accessLine)?.join('\n');
const keyUsages = (certificate) => listIn(certificate, NID_EXT_KEY_USAGE, c.EXTENDED_KEY_USAGE_free, (usage) => objectText(usage, true));

module.exports = { accessLines, alternativeNames, keyUsages, nameFields, nameLines, stringBytes };
