// Removes the tables of source lines from a Go module whose data is in one segment: node drop-lines.mjs FILE.wasm
// They are a twelfth of its compressed size, and no linker flag leaves them out. A stack trace still names each
// function, with "?:0" for its place. The layout is that of pcHeader and _func in Go's package runtime.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";

const module = readFileSync(argv[2]);
const signature = Buffer.from([0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8]); // Go 1.20's layout, for WebAssembly
const header = module.indexOf(signature);
assert.ok(header > 0 && header === module.lastIndexOf(signature), "this Go has another layout of its function tables");

/** @param {number} index @returns {number} */
const headerField = (index) => Number(module.readBigUInt64LE(header + 8 + 8 * index));
const functionCount = headerField(0);
const valueTables = header + headerField(6);
const functionTable = header + headerField(7);
const field = { pcsp: 16, pcfile: 20, pcln: 24, npcdata: 28, startLine: 36, pcdata: 44 };

/** A table is pairs of varints, up to a zero that is not its first byte. @param {number} start @returns {number} */
function endOfTable(start) {
  let at = start;
  do {
    while (module[at++] & 0x80);
    while (module[at++] & 0x80);
  } while (module[at] !== 0);
  return at;
}

// The linker stores equal tables once, so one of lines may also be one that the runtime needs.
const needed = new Set([0]);
const lineTables = new Set();
for (let i = 0; i < functionCount; i++) {
  const func = functionTable + module.readUInt32LE(functionTable + 8 * i + 4);
  needed.add(module.readUInt32LE(func + field.pcsp));
  for (let j = 0; j < module.readUInt32LE(func + field.npcdata); j++) needed.add(module.readUInt32LE(func + field.pcdata + 4 * j));
  lineTables.add(module.readUInt32LE(func + field.pcfile)).add(module.readUInt32LE(func + field.pcln));
  for (const dropped of [field.pcfile, field.pcln, field.startLine]) module.writeUInt32LE(0, func + dropped);
}
for (const table of lineTables) {
  if (!needed.has(table)) module.fill(0, valueTables + table, endOfTable(valueTables + table));
}
writeFileSync(argv[2], module);
