// Joins a Go module's data segments into one: node join-data.mjs FROM.wasm TO.wasm
// Go leaves out runs of zeros, but the addresses of its many thousands of segments compress worse than the zeros would.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";

const [dataSection, i32Const, end] = [11, 0x41, 0x0b];
const module = readFileSync(argv[2]);
let at = 8;

/** @returns {number} */
function readNumber() {
  for (let number = 0, shift = 0; ; shift += 7) {
    number += (module[at] & 0x7f) * 2 ** shift;
    if (module[at++] < 0x80) return number;
  }
}

/** Five bytes of LEB128, which read the same signed and unsigned. @param {number} number @returns {number[]} */
const encode = (number) => [0, 7, 14, 21, 28].map((shift) => ((number >>> shift) & 0x7f) | (shift < 28 ? 0x80 : 0));

while (module[at++] !== dataSection) {
  const size = readNumber();
  at += size;
  assert.ok(at < module.length, "the module has no data");
}
const before = module.subarray(0, at);
readNumber();
const segments = Array.from({ length: readNumber() }, () => {
  assert.deepEqual([module[at++], module[at++]], [0, i32Const]);
  const address = readNumber();
  assert.equal(module[at++], end);
  const size = readNumber();
  return { address, data: module.subarray(at, (at += size)) };
});
const [first, last] = [segments[0], segments.at(-1)];
const image = Buffer.alloc(last.address + last.data.length - first.address);
for (const { address, data } of segments) image.set(data, address - first.address);
const header = [1, 0, i32Const, ...encode(first.address), end, ...encode(image.length)];
writeFileSync(argv[3], Buffer.concat([before, Buffer.from([...encode(header.length + image.length), ...header]), image, module.subarray(at)]));
