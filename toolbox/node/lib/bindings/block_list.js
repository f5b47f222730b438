'use strict';
const { AF_INET, packAddress, unpackAddress } = require('../internal/addresses');
const { decode } = require('../internal/encodings');
const { coded } = require('../internal/errors');

const MAPPED_PREFIX = 0xffff00000000n;

class SocketAddress {
  #flowlabel;

  constructor(host, port, family, flowlabel) {
    const packed = packAddress(family, host, port);
    if (packed === undefined) throw coded('ERR_INVALID_ADDRESS', 'Invalid socket address');
    const { address, family: label } = unpackAddress(packed);
    const bits = BigInt(`0x${decode(family === AF_INET ? packed.subarray(4, 8) : packed.subarray(8, 24), 'hex')}`);
    // An IPv4 address has the number of its IPv6 form.
    Object.assign(this, { address, port, family, label, number: family === AF_INET ? MAPPED_PREFIX | bits : bits });
    this.#flowlabel = flowlabel;
  }

  detail(out) {
    return Object.assign(out, { address: this.address, port: this.port, family: this.family, flowlabel: this.#flowlabel });
  }

  flowlabel() {
    return this.#flowlabel;
  }
}

class BlockList {
  #rules = [];

  addAddress({ label, address, number }) {
    this.#rules.unshift({ text: `Address: ${label} ${address}`, first: number, last: number });
  }

  addRange(start, end) {
    if (start.number > end.number) return false;
    this.#rules.unshift({ text: `Range: ${start.label} ${start.address}-${end.address}`, first: start.number, last: end.number });
    return true;
  }

  addSubnet({ label, address, family, number }, prefix) {
    const hostBits = (1n << BigInt((family === AF_INET ? 32 : 128) - prefix)) - 1n;
    this.#rules.unshift({ text: `Subnet: ${label} ${address}/${prefix}`, first: number & ~hostBits, last: number | hostBits });
  }

  check({ number }) {
    return this.#rules.some(({ first, last }) => first <= number && number <= last);
  }

  getRules() {
    return this.#rules.map(({ text }) => text);
  }
}

module.exports = { BlockList, SocketAddress };
