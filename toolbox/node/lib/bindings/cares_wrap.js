// Names are looked up by the C library. No name server can be reached.
'use strict';
const native = require('native');
const { binding } = require('../bindings');
const { AF_INET, AF_INET6, SOCK_STREAM, packAddress, unpackAddress } = require('../internal/addresses');
const { requestClass } = require('../internal/callbacks');
const { textIn, toBuffer, wordsAt } = require('../internal/memory');
const { completeLater } = require('../internal/streams');

const { c } = native;
const { UV_EAI_NONAME } = binding('uv');
const ADDRINFO_WORDS = 8;
const [ADDRESS_SIZE, ADDRESS, NEXT] = [4, 5, 7];
const NI_NAMEREQD = 8;

const packEither = (host, port = 0) => packAddress(AF_INET, host, port) ?? packAddress(AF_INET6, host, port);

function lookUp(name, family) {
  const hints = new Int32Array(ADDRINFO_WORDS);
  hints.set([0, { 4: AF_INET, 6: AF_INET6 }[family] ?? 0, SOCK_STREAM]);
  const first = new Uint32Array(1);
  if (c.getaddrinfo(name, null, hints, first) !== 0) return [];
  const found = [];
  for (let next = first[0]; next !== 0; next = wordsAt(next, ADDRINFO_WORDS)[NEXT]) {
    const entry = wordsAt(next, ADDRINFO_WORDS);
    found.push(unpackAddress(new Uint8Array(native.memoryAt(entry[ADDRESS], entry[ADDRESS_SIZE]))).address);
  }
  c.freeaddrinfo(first[0]);
  return found;
}

function getaddrinfo(request, name, family, hints, order) {
  const isSixFirst = order === binding('cares_wrap').DNS_ORDER_IPV6_FIRST;
  const rank = (address) => Number(address.includes(':') !== isSixFirst);
  const found = lookUp(name, family).sort((a, b) => rank(a) - rank(b));
  completeLater(request, found.length > 0 ? 0 : UV_EAI_NONAME, found);
  return 0;
}

function getnameinfo(request, host, port) {
  const address = packEither(host, port);
  const [name, service] = [new Uint8Array(256), new Uint8Array(32)];
  const error = c.getnameinfo(address, address.length, name, name.length, service, service.length, NI_NAMEREQD);
  completeLater(request, error ? UV_EAI_NONAME : 0, textIn(name), textIn(service));
  return 0;
}

class ChannelWrap {
  #servers = [];

  getServers() {
    return this.#servers;
  }

  setServers(servers) {
    this.#servers = servers.map(([, address, port]) => [address, port]);
    return 0;
  }

  setLocalAddress() {}
  cancel() {}
}

const RECORD_TYPES = 'Any A Aaaa Caa Cname Mx Ns Tlsa Txt Srv Ptr Naptr Soa'.split(' ');
for (const query of [...RECORD_TYPES.map((type) => `query${type}`), 'getHostByAddr']) {
  ChannelWrap.prototype[query] = (request) => {
    completeLater(request, 'ECONNREFUSED');
    return 0;
  };
}

module.exports = {
  ChannelWrap,
  getaddrinfo,
  getnameinfo,
  GetAddrInfoReqWrap: requestClass('GETADDRINFOREQWRAP'),
  GetNameInfoReqWrap: requestClass('GETNAMEINFOREQWRAP'),
  QueryReqWrap: requestClass('QUERYWRAP'),
  canonicalizeIP: (host) => packEither(host) && unpackAddress(packEither(host)).address,
  convertIpv6StringToBuffer: (host) => toBuffer(packAddress(AF_INET6, host, 0).slice(8, 24)),
};
