'use strict';
const { binding, facts } = require('../bindings');
const { Resource, makeCallback, untrack } = require('../internal/callbacks');
const { current } = require('../internal/command-line');
const { MessageParser, ParseError } = require('../internal/http-messages');
const { now } = require('../internal/loop');
const { toBuffer } = require('../internal/memory');

const { methods, allMethods } = binding('http_parser');
const { REQUEST, kOnBody, kOnHeaders, kOnHeadersComplete, kOnMessageBegin, kOnMessageComplete } = facts.httpParser;

// A server's parsers, each with the time at which its request began, and whether the headers have all come.
class ConnectionsList {
  states = new Map();

  #those(test) {
    return [...this.states].filter(([, state]) => test(state)).map(([parser]) => parser);
  }

  all() { return this.#those(() => true); }
  idle() { return this.#those((state) => state.began === undefined); }
  active() { return this.#those((state) => state.began !== undefined); }

  expired(headersTimeout, requestTimeout) {
    const isLate = (began, timeout) => timeout > 0 && now() - began > timeout;
    return this.#those(({ began, hasHeaders }) => isLate(began, requestTimeout) || (!hasHeaders && isLate(began, headersTimeout)));
  }
}

class HTTPParser extends Resource {
  #parser;
  #connections;
  #state;

  constructor() {
    super('HTTPINCOMINGMESSAGE');
  }

  #call(slot, ...args) {
    return typeof this[slot] === 'function' ? makeCallback(this, this[slot], ...args) : undefined;
  }

  #handler() {
    return {
      onBegin: () => {
        Object.assign(this.#state, { began: now(), hasHeaders: false });
        this.#call(kOnMessageBegin);
      },
      onHead: ({ major, minor, headers, method, url, status, reason, upgrade, keepAlive }) => {
        this.#state.hasHeaders = true;
        const methodNumber = method && allMethods.indexOf(method);
        return this.#call(kOnHeadersComplete, major, minor, headers, methodNumber, url, status, reason, upgrade, keepAlive);
      },
      onBody: (bytes) => this.#call(kOnBody, toBuffer(bytes.slice())),
      onEnd: (trailers) => {
        this.#state.began = undefined;
        if (trailers.length > 0) this.#call(kOnHeaders, trailers, '');
        this.#call(kOnMessageComplete);
      },
    };
  }

  initialize(type, resource, largestHead, leniency, connections) {
    this.asyncReset(resource);
    const limit = largestHead || current.values['--max-http-header-size'];
    this.#parser = new MessageParser(this.#handler(), type === REQUEST ? methods : undefined, limit);
    this.#state = { began: now(), hasHeaders: false };
    this.#connections = connections;
    connections?.states.set(this, this.#state);
  }

  // The library takes an error as a result.
  #attempt(work) {
    const parser = this.#parser;
    try {
      return work(parser);
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      return Object.assign(new Error('Parse Error'), { bytesParsed: parser.offset, code: `HPE_${error.code}`, reason: error.message });
    }
  }

  execute(bytes) { return this.#attempt((parser) => parser.parse(bytes)); }
  finish() { return this.#attempt((parser) => parser.finish()); }
  remove() { this.#connections?.states.delete(this); }
  free() { untrack(this); }
  close() { untrack(this); }

  // The library stops the socket too, and what has been read by then is parsed.
  pause() {}
  resume() {}
}

module.exports = {
  ConnectionsList,
  HTTPParser: Object.assign(HTTPParser, facts.httpParser),
  forUndici: () => ({ exports: require('../internal/undici') }),
};
