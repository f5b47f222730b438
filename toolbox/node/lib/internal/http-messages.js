// Parses HTTP/1 messages, after RFC 9112. Its errors have the codes of llhttp, by which programs know them.
'use strict';
const native = require('native');

const { indexOf } = Uint8Array.prototype;
const LINE_FEED = 10;
const FIELD = /^([\w!#$%&'*+.^`|~-]+):[ \t]*([\t\x20-\x7e\x80-\xff]*)$/;

class ParseError extends Error {
  constructor(code, reason) {
    super(reason);
    this.code = code;
  }
}

const listed = (value) => value.toLowerCase().split(',').map((item) => item.trim());

// What the handler's onHead may return.
const [READ_BODY, SKIP_BODY, UPGRADE] = [0, 1, 2];

// A MessageParser calls its handler's onBegin(), onHead(message), onBody(bytes) and onEnd(trailers). One for requests is given the methods.
class MessageParser {
  isPaused = false;
  isUpgraded = false;
  #handler;
  #methods;
  #largestHead;
  #step = this.#readFirstLine;
  #line = '';
  #headSize = 0;
  #message; // while one is being read
  #fields;
  #left = 0; // of a body or a chunk
  #input;
  #offset = 0;

  constructor(handler, methods, largestHead) {
    this.#handler = handler;
    this.#methods = methods;
    this.#largestHead = largestHead;
  }

  get offset() {
    return this.#offset;
  }

  // Returns how many bytes it has used, which is all unless it is paused or the connection is upgraded.
  parse(bytes) {
    this.#input = bytes;
    this.#offset = 0;
    while (!this.isPaused && !this.isUpgraded && (this.#offset < bytes.length || this.#step === this.#end)) this.#step();
    this.#input = undefined;
    return this.#offset;
  }

  // Tells it that no more will come.
  finish() {
    if (this.#step === this.#readUntilClose) this.#end();
    else if (this.#message !== undefined && !this.isUpgraded) throw new ParseError('INVALID_EOF_STATE', 'Invalid EOF state');
  }

  // Returns the next line, or undefined if it is not whole yet.
  #takeLine() {
    const end = indexOf.call(this.#input, LINE_FEED, this.#offset);
    const next = end < 0 ? this.#input.length : end + 1;
    this.#headSize += next - this.#offset;
    if (this.#headSize > this.#largestHead) throw new ParseError('HEADER_OVERFLOW', 'Header overflow');
    this.#line += native.decodeLatin1(this.#input, this.#offset, next);
    this.#offset = next;
    if (end < 0) return undefined;
    const line = this.#line;
    this.#line = '';
    this.#checkStart(line);
    if (!line.endsWith('\r\n')) throw new ParseError('CR_EXPECTED', 'Missing expected CR');
    return line.slice(0, -2);
  }

  // What is not HTTP at all is refused before a line has come.
  #checkStart(text) {
    if (this.#step !== this.#readFirstLine) return;
    const couldBe = (start) => start.startsWith(text.slice(0, start.length));
    if (!this.#methods && !couldBe('HTTP/')) throw new ParseError('INVALID_CONSTANT', 'Expected HTTP/, RTSP/ or ICE/');
    if (this.#methods && !this.#methods.some((method) => couldBe(`${method} `))) {
      throw new ParseError('INVALID_METHOD', 'Invalid method encountered');
    }
  }

  #readFirstLine() {
    if (this.#message === undefined) {
      if (this.#input[this.#offset] === LINE_FEED || this.#input[this.#offset] === 13) return void this.#offset++;
      this.#message = { headers: (this.#fields = []) };
      this.#headSize = 0;
      this.#handler.onBegin();
    }
    const line = this.#takeLine();
    if (line === undefined) return this.#checkStart(this.#line);
    const [, version, ...rest] = this.#methods ? this.#splitRequestLine(line) : /^HTTP\/(\S*) ?(\S*) ?(.*)$/s.exec(line);
    if (!/^(0\.9|1\.[01]|2\.0)$/.test(version)) throw new ParseError('INVALID_VERSION', 'Invalid HTTP version');
    if (!this.#methods && !/^\d{3}$/.test(rest[0])) throw new ParseError('INVALID_STATUS', 'Invalid status code');
    const [major, minor] = version.split('.').map(Number);
    const start = this.#methods ? { method: rest[0], url: rest[1] } : { status: Number(rest[0]), reason: rest[1] };
    Object.assign(this.#message, { major, minor }, start);
    this.#step = this.#readField;
    return undefined;
  }

  #splitRequestLine(line) {
    const [, method, url, version] = /^(\S+) +([!-~\x80-\xff]+) +HTTP\/(.*)$/.exec(line) ?? [];
    if (url === undefined) throw new ParseError('INVALID_URL', 'Invalid characters in url');
    return [line, version, method, url];
  }

  #readField() {
    const line = this.#takeLine();
    if (line === undefined) return;
    if (line === '') {
      if (this.#fields === this.#message.headers) this.#startBody();
      else this.#step = this.#end;
      return;
    }
    const [, name, value] = FIELD.exec(line) ?? [];
    if (name === undefined) throw new ParseError('INVALID_HEADER_TOKEN', 'Invalid header token');
    let end = value.length;
    while (value[end - 1] === ' ' || value[end - 1] === '\t') end--;
    this.#fields.push(name, value.slice(0, end));
  }

  #valuesOf(name) {
    return this.#fields.filter((_, i) => i % 2 === 1 && this.#fields[i - 1].toLowerCase() === name);
  }

  // Returns the step that reads the body, as the headers describe it.
  #bodyReader() {
    const codings = this.#valuesOf('transfer-encoding').flatMap(listed);
    const lengths = this.#valuesOf('content-length');
    if (lengths.length > 1) throw new ParseError('UNEXPECTED_CONTENT_LENGTH', 'Duplicate Content-Length');
    if (lengths.length > 0 && codings.length > 0) {
      throw new ParseError('INVALID_CONTENT_LENGTH', "Content-Length can't be present with Transfer-Encoding");
    }
    if (lengths.length > 0 && !/^\d{1,15}$/.test(lengths[0])) {
      throw new ParseError('INVALID_CONTENT_LENGTH', 'Invalid character in Content-Length');
    }
    const { status } = this.#message;
    if (status < 200 || status === 204 || status === 304) return this.#end;
    if (codings.at(-1) === 'chunked') return this.#readChunkSize;
    if (codings.length > 0 && this.#methods) throw new ParseError('INVALID_TRANSFER_ENCODING', 'Request has invalid `Transfer-Encoding`');
    this.#left = Number(lengths[0] ?? 0);
    if (this.#left > 0) return this.#readBody;
    return this.#methods || lengths.length > 0 ? this.#end : this.#readUntilClose;
  }

  #startBody() {
    const message = this.#message;
    const connection = [...this.#valuesOf('connection'), ...this.#valuesOf('proxy-connection')].flatMap(listed);
    const asksToUpgrade = connection.includes('upgrade') && this.#valuesOf('upgrade').length > 0;
    const persists = message.major > 0 && message.minor > 0 ? !connection.includes('close') : connection.includes('keep-alive');
    this.#step = this.#bodyReader();
    message.upgrade = asksToUpgrade ? Boolean(this.#methods) || message.status === 101 : message.method === 'CONNECT';
    message.keepAlive = persists && this.#step !== this.#readUntilClose;
    this.#fields = [];
    const choice = this.#handler.onHead(message);
    if (choice === UPGRADE) message.upgrade = true;
    if (choice === SKIP_BODY || choice === UPGRADE) this.#step = this.#end;
    else if (this.#step !== this.#end) message.upgrade = false;
  }

  #passOn(most) {
    const bytes = this.#input.subarray(this.#offset, this.#offset + most);
    this.#offset += bytes.length;
    this.#left -= bytes.length;
    return bytes;
  }

  #readBody() {
    const bytes = this.#passOn(this.#left);
    if (this.#left === 0) this.#step = this.#end;
    this.#handler.onBody(bytes);
  }

  #readUntilClose() {
    this.#handler.onBody(this.#passOn(this.#input.length));
  }

  #readChunkSize() {
    const line = this.#takeLine();
    if (line === undefined) return;
    const digits = /^[0-9a-fA-F]{1,13}(?=;|$)/.exec(line)?.[0];
    if (digits === undefined) throw new ParseError('INVALID_CHUNK_SIZE', 'Invalid character in chunk size');
    this.#headSize = 0;
    this.#left = parseInt(digits, 16);
    this.#step = this.#left > 0 ? this.#readChunk : this.#readField;
  }

  #readChunk() {
    const bytes = this.#passOn(this.#left);
    if (this.#left === 0) this.#step = this.#readChunkEnd;
    this.#handler.onBody(bytes);
  }

  #readChunkEnd() {
    const line = this.#takeLine();
    if (line) throw new ParseError('STRICT', 'Expected LF after chunk data');
    if (line === '') this.#step = this.#readChunkSize;
  }

  #end() {
    this.isUpgraded = this.#message.upgrade;
    this.#message = undefined;
    this.#step = this.#readFirstLine;
    this.#handler.onEnd(this.#fields);
  }
}

module.exports = { MessageParser, ParseError, READ_BODY, SKIP_BODY, UPGRADE };
