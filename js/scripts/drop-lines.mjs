// Removes the tables of source lines from a Go module whose data is in one segment: node drop-lines.mjs FILE.wasm
// They are a tenth of its compressed size, and no linker flag leaves them out. A stack trace still names each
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

// Of a function's other tables, one is for preemption by signals, which WebAssembly lacks, and one for printing arguments in a trace.
const [unsafePoints, liveArguments] = [0, 3];

// The linker stores equal tables once, so one that is dropped may also be one that the runtime needs.
const needed = new Set([0]);
const unneeded = new Set();
for (let i = 0; i < functionCount; i++) {
  const func = functionTable + module.readUInt32LE(functionTable + 8 * i + 4);
  needed.add(module.readUInt32LE(func + field.pcsp));
  const dropped = [field.pcfile, field.pcln];
  for (let j = 0; j < module.readUInt32LE(func + field.npcdata); j++) {
    if (j === unsafePoints || j === liveArguments) dropped.push(field.pcdata + 4 * j);
    else needed.add(module.readUInt32LE(func + field.pcdata + 4 * j));
  }
  for (const place of dropped) unneeded.add(module.readUInt32LE(func + place));
  for (const place of [...dropped, field.startLine]) module.writeUInt32LE(0, func + place);
}
for (const table of unneeded) {
  if (!needed.has(table)) module.fill(0, valueTables + table, endOfTable(valueTables + table));
}
writeFileSync(argv[2], module);
