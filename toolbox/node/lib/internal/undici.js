// What undici, the library behind fetch, has in place of its WebAssembly parser. The build edits its two calls.
'use strict';
const { encode } = require('./encodings');
const { MessageParser, ParseError, SKIP_BODY, UPGRADE } = require('./http-messages');
const { toBuffer } = require('./memory');

const [FAILED, PAUSED] = [-1, 21];

const bufferOf = (text) => toBuffer(encode(text, 'latin1'));

function tellFields(client, fields) {
  fields.forEach((text, i) => (i % 2 === 0 ? client.onHeaderField(bufferOf(text)) : client.onHeaderValue(bufferOf(text))));
}

function parserFor(client) {
  function heed(outcome) {
    if (outcome === FAILED) throw new ParseError('USER', 'User callback error');
    if (outcome === PAUSED) parser.isPaused = true;
    return outcome === SKIP_BODY || outcome === UPGRADE ? outcome : undefined;
  }
  const parser = new MessageParser({
    onBegin: () => heed(client.onMessageBegin()),
    onHead({ status, reason, headers, upgrade, keepAlive }) {
      client.onStatus(bufferOf(reason));
      tellFields(client, headers);
      return heed(client.onHeadersComplete(status, upgrade, keepAlive));
    },
    onBody: (bytes) => heed(client.onBody(bytes)),
    onEnd(trailers) {
      tellFields(client, trailers);
      heed(client.onMessageComplete());
    },
  }, undefined, Infinity);
  return parser;
}

function execute(client, data, HTTPParserError, destroy) {
  const state = client.ptr;
  state.parser ??= parserFor(client);
  const { parser } = state;
  try {
    const rest = data.subarray(parser.parse(data));
    if (parser.isUpgraded) {
      client.onUpgrade(rest);
    } else if (parser.isPaused) {
      client.paused = true;
      client.socket.unshift(rest);
    }
  } catch (error) {
    const message = `Response does not match the HTTP/1.1 protocol (${error.message})`;
    destroy(client.socket, error instanceof ParseError ? new HTTPParserError(message, error.code, data.subarray(parser.offset)) : error);
  }
}

module.exports = {
  execute,
  llhttp_alloc: () => ({ parser: undefined }),
  llhttp_free() {},
  llhttp_resume(state) {
    state.parser.isPaused = false;
  },
};
