// TLS over another stream. OpenSSL reads and writes queues in memory, and this file moves their bytes.
'use strict';
const native = require('native');
const { binding, unsupported } = require('../bindings');
const { copyAt, cursorAt, drain, made, newQueue, scoped, succeed, takeError, toDer } = require('../crypto/openssl');
const { makeCallback, untrack } = require('../internal/callbacks');
const { decode } = require('../internal/encodings');
const { later } = require('../internal/loop');
const { bytesOf, disown, own, toBuffer } = require('../internal/memory');
const { Stream, completeLater } = require('../internal/streams');

const { c } = native;
const { UV_ECANCELED, UV_EOF, UV_EPROTO } = binding('uv');
const { owner_symbol: OWNER } = binding('symbols');
const [IS_HELLO_ANSWERED, PROTOCOL, PROTOCOL_SIZE, NEW_SESSION] = [0, 1, 2, 3]; // openssl.h's struct connection
const [WANT_READ, ZERO_RETURN, WANT_CLIENT_HELLO] = [2, 6, 11];
const [VERIFY_PEER, FAIL_IF_NO_CERTIFICATE] = [1, 2];
const [SERVER_NAME_EXTENSION, PROTOCOLS_EXTENSION] = [0, 16];

const record = new Uint8Array(16 << 10);

// Splits a list in which each protocol follows its length.
function protocolsIn(list) {
  const protocols = [];
  for (let at = 0; at < list.length; at += 1 + list[at]) protocols.push(list.subarray(at + 1, at + 1 + list[at]));
  return protocols;
}

function freeConnection([ssl, shared]) {
  c.SSL_free(ssl);
  c.SSL_SESSION_free(shared[NEW_SESSION]);
}

// The library gives the prototype close, ref, connect and more, which go to the stream below.
class TLSWrap extends Stream {
  #below;
  #context;
  #isServer;
  #ssl;
  #incoming = newQueue();
  #outgoing = newQueue();
  #shared = new Int32Array(4);

  #serverName = false;
  #protocols;
  #chosenProtocol;
  #asksForContext = false;
  #asksForProtocol = false;
  #reportsSessions = false;

  #isAwaitingContext = false;
  #isEstablished = false;
  #hasEnded = false;
  #hasFailed = false;
  #isAdvancing = false;
  #mustAdvanceAgain = false;
  #isSending;
  #unencrypted = []; // writes, each with its bytes and its function done
  #onceSent = []; // functions that wait for what is in #outgoing

  constructor(below, context, isServer, isBelowBusy) {
    super('TLSWRAP');
    this.#below = below;
    this.#context = context;
    this.#isServer = isServer;
    this.#isSending = isBelowBusy;
    this.#ssl = made(c.SSL_new(context.address));
    own(this, [this.#ssl, this.#shared], freeConnection);
    c.SSL_set_bio(this.#ssl, this.#incoming, this.#outgoing);
    c.SSL_set_app_data(this.#ssl, this.#shared);
    c.set_verify_mode(this.#ssl, 0);
    (isServer ? c.SSL_set_accept_state : c.SSL_set_connect_state)(this.#ssl);
    below.consumer = (bytes) => this.receive(bytes);
  }

  static {
    const FACTS = `exportKeyingMaterial getALPNNegotiatedProtocol getCertificate getCipher getEphemeralKeyInfo getFinished
      getPeerCertificate getPeerFinished getPeerX509Certificate getProtocol getSession getX509Certificate isSessionReused verifyError`;
    for (const name of FACTS.split(/\s+/)) {
      this.prototype[name] = function (...args) {
        return this.#ssl ? require('../crypto/tls-facts')[name](this.#ssl, ...args) : undefined;
      };
    }
    const LACKING = 'enableKeylogCallback enablePskCallback enableTrace getSharedSigalgs getTLSTicket renegotiate requestOCSP';
    for (const name of LACKING.split(' ')) {
      this.prototype[name] = () => {
        throw unsupported(`${name} of Node's TLS`);
      };
    }
  }

  get fd() { return this.#below.fd; }
  get writeQueueSize() { return this.#below.writeQueueSize; }

  // Nothing more may pass once the library has destroyed the socket, as it does for a bad certificate.
  get #isOver() { return this.#ssl === 0 || this[OWNER]?.destroyed === true; }

  hasRef() { return this.#below.hasRef(); }
  readStart() { return this.#below.readStart(); }
  readStop() { return this.#below.readStop(); }
  start() { this.#advance(); }
  getServername() { return this.#serverName; }
  enableCertCb() { this.#asksForContext = true; }
  enableALPNCb() { this.#asksForProtocol = true; }
  setMaxSendFragment(size) { return scoped(() => c.SSL_set_max_send_fragment(this.#ssl, size)); }
  setKeyCert(context) { made(c.SSL_set_SSL_CTX(this.#ssl, context.address)); }

  enableSessionCallbacks() {
    if (this.#isServer) throw unsupported("A TLS server's own store of sessions");
    this.#reportsSessions = true;
  }

  setVerifyMode(asksForCertificate, insists) {
    if (this.#isServer) c.set_verify_mode(this.#ssl, asksForCertificate ? VERIFY_PEER | (insists ? FAIL_IF_NO_CERTIFICATE : 0) : 0);
  }

  setServername(name) {
    this.#serverName = name;
    scoped(() => c.SSL_set_tlsext_host_name(this.#ssl, name));
  }

  setALPNProtocols(list) {
    if (this.#isServer) this.#protocols = protocolsIn(bytesOf(list).slice());
    else if (c.SSL_set_alpn_protos(this.#ssl, list, list.byteLength) !== 0) throw takeError('Invalid ALPN protocols');
  }

  setSession(data) {
    const der = bytesOf(data);
    scoped((keep) => {
      const session = keep(c.d2i_SSL_SESSION(null, cursorAt(der), der.length), c.SSL_SESSION_free);
      if (session) succeed(c.SSL_set_session(this.#ssl, session));
    });
  }

  // Returns an extension of the client's hello, without as many bytes as tell its kind and its lengths.
  #helloExtension(type, headerSize) {
    const [address, size] = [new Uint32Array(1), new Uint32Array(1)];
    return c.SSL_client_hello_get0_ext(this.#ssl, type, address, size) ? copyAt(address[0], size[0]).subarray(headerSize) : undefined;
  }

  #answerHello() {
    const name = this.#helloExtension(SERVER_NAME_EXTENSION, 5);
    this.#serverName = name ? decode(name, 'latin1') : false;
    this.#isAwaitingContext = true;
    if (this.#asksForContext) makeCallback(this, this.oncertcb, { servername: this.#serverName || '', OCSPRequest: false });
    else this.certCbDone();
  }

  #chooseProtocol(offer) {
    if (this.#asksForProtocol) {
      const at = makeCallback(this, this.ALPNCallback, toBuffer(offer));
      return at === undefined ? undefined : protocolsIn(offer.subarray(at))[0];
    }
    const offered = protocolsIn(offer).map((protocol) => decode(protocol, 'latin1'));
    return this.#protocols.find((protocol) => offered.includes(decode(protocol, 'latin1')));
  }

  certCbDone() {
    if (this.#isOver) return;
    if (this.sni_context) {
      if (!(this.sni_context instanceof binding('crypto').SecureContext)) {
        makeCallback(this, this.onerror, new TypeError('Invalid SNI context'));
        return;
      }
      this.setKeyCert(this.sni_context);
    }
    const offer = this.#helloExtension(PROTOCOLS_EXTENSION, 2);
    if (offer && (this.#asksForProtocol || this.#protocols?.length > 0)) {
      this.#chosenProtocol = this.#chooseProtocol(offer);
      this.#shared[PROTOCOL] = this.#chosenProtocol ? native.addressOf(this.#chosenProtocol) : 0;
      this.#shared[PROTOCOL_SIZE] = this.#chosenProtocol?.length ?? -1;
    }
    this.#shared[IS_HELLO_ANSWERED] = 1;
    this.#isAwaitingContext = false;
    this.#advance();
  }

  #end(status) {
    if (this.#hasEnded || this.#isOver) return;
    this.#hasEnded = true;
    super.receive(status);
  }

  #fail() {
    let error = takeError('The connection of TLS failed');
    // In Node it is the waiting write that fails.
    if (this.#unencrypted.length > 0) {
      error = Object.assign(new Error(`write EPROTO ${error.message}`), { errno: UV_EPROTO, code: 'EPROTO', syscall: 'write' });
    }
    this.#hasFailed = true;
    this.#flush(); // the alert
    makeCallback(this, this.onerror, error);
  }

  // Acts on the result of a call to OpenSSL that did not succeed.
  #handle(result) {
    const reason = c.SSL_get_error(this.#ssl, result);
    if (reason === WANT_CLIENT_HELLO) this.#answerHello();
    else if (reason === ZERO_RETURN) this.#end(UV_EOF);
    else if (reason !== WANT_READ) this.#fail();
  }

  #shakeHands() {
    if (!this.#isServer) this.#context.trustRelay();
    c.ERR_clear_error();
    const result = c.SSL_do_handshake(this.#ssl);
    if (result !== 1) {
      this.#handle(result);
      return;
    }
    this.#isEstablished = true;
    makeCallback(this, this.onhandshakedone);
  }

  #reportSession() {
    const session = this.#shared[NEW_SESSION];
    if (session === 0 || !this.#reportsSessions) return;
    this.#shared[NEW_SESSION] = 0;
    const der = scoped((keep) => toDer(c.i2d_SSL_SESSION, keep(session, c.SSL_SESSION_free)));
    makeCallback(this, this.onnewsession, undefined, toBuffer(der));
  }

  #decrypt() {
    for (let count = 1; count > 0 && !this.#isOver && !this.#hasEnded && !this.#hasFailed;) {
      c.ERR_clear_error();
      count = c.SSL_read(this.#ssl, record, record.length);
      const bytes = count > 0 ? record.slice(0, count) : undefined;
      if (bytes === undefined) this.#handle(count);
      if (!this.#isOver) this.#reportSession();
      if (bytes !== undefined && !this.#isOver) super.receive(bytes);
    }
  }

  #encrypt() {
    while (this.#unencrypted.length > 0 && !this.#isOver) {
      const { bytes, done } = this.#unencrypted.shift();
      const isTaken = bytes.length === 0 || scoped(() => c.SSL_write(this.#ssl, bytes, bytes.length) > 0);
      this.#onceSent.push(isTaken ? done : () => done(UV_EPROTO));
    }
  }

  // The stream below gets one write at a time.
  #flush() {
    if (this.#isSending || this.#isOver) return;
    const bytes = drain(this.#outgoing);
    const waiting = this.#onceSent.splice(0);
    const tell = (status) => waiting.forEach((done) => done(status));
    const outcome = bytes.length === 0 ? 0 : this.#below.send(bytes, (status) => {
      this.#isSending = false;
      tell(status);
      this.#flush();
    });
    if (outcome === Stream.PENDING) this.#isSending = true;
    else if (waiting.length > 0) later(() => tell(outcome));
  }

  // Does all that can be done. The library's callbacks may ask for this again while it runs.
  #advance() {
    this.#mustAdvanceAgain = true;
    if (this.#isAdvancing) return;
    this.#isAdvancing = true;
    try {
      while (this.#mustAdvanceAgain && !this.#isOver && !this.#isAwaitingContext) {
        this.#mustAdvanceAgain = false;
        if (!this.#isEstablished && !this.#hasFailed) this.#shakeHands();
        if (this.#isEstablished) this.#encrypt();
        this.#flush();
        if (this.#isEstablished) this.#decrypt();
        this.#flush();
      }
    } finally {
      this.#isAdvancing = false;
    }
  }

  // Takes encrypted bytes, or a negative errno.
  receive(bytes) {
    if (this.#isOver) return;
    if (typeof bytes === 'number') {
      this.#end(bytes);
      return;
    }
    c.BIO_write(this.#incoming, bytes, bytes.byteLength);
    this.#advance();
  }

  send(bytes, done) {
    if (this.#ssl === 0) return UV_EPROTO;
    this.#unencrypted.push({ bytes, done });
    if (this.#isEstablished) {
      this.#encrypt();
      this.#flush();
    } else {
      this.#advance();
    }
    return Stream.PENDING;
  }

  shutdown(request) {
    if (this.#ssl === 0) {
      completeLater(request, UV_ECANCELED);
      return 0;
    }
    scoped(() => c.SSL_shutdown(this.#ssl));
    this.#onceSent.push(() => (this.#isOver ? completeLater(request, UV_ECANCELED) : this.#below.shutdown(request)));
    this.#flush();
    return 0;
  }

  writesIssuedByPrevListenerDone() {
    this.#isSending = false;
    this.#flush();
  }

  destroySSL() {
    if (this.#ssl === 0) return;
    const waiting = [...this.#onceSent.splice(0), ...this.#unencrypted.splice(0).map(({ done }) => done)];
    for (const done of waiting) later(() => done(UV_ECANCELED));
    disown(this);
    freeConnection([this.#ssl, this.#shared]);
    this.#ssl = 0;
    untrack(this);
  }
}

module.exports = { TLSWrap, wrap: (...args) => new TLSWrap(...args) };
