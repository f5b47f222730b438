const { coded, lacking, unsupported } = load('internal/errors');

const defaultPorts = { __proto__: null, 'http:': '80', 'https:': '443', 'ws:': '80', 'wss:': '443', 'ftp:': '21', 'file:': '' };
const inspectCustom = Symbol.for('nodejs.util.inspect.custom');
const invalid = (input) => Object.assign(coded('ERR_INVALID_URL', 'Invalid URL', TypeError), { input });

const percent = (text) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
const encoder = (also) => (text) => String(text).replace(new RegExp(`[^!-~]+|[${also}]`, 'g'), percent);
const encodeFragment = encoder('"<>`'), encodeQuery = encoder('"#<>\''), encodePath = encoder('"#<>?`{}'), encodeUser = encoder('"#<>?`{}/:;=@[\\\\\\]^|');
const encodeForm = (text) => text.replace(/[^\w*.\- ]+/g, percent).replaceAll(' ', '+');
const decode = (text) => text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());

const parseQuery = (query) => query.replace(/^\?/, '').split('&').filter(Boolean)
  .map((pair) => /^([^=]*)=?(.*)/s.exec(pair.replaceAll('+', ' ')).slice(1).map(decode));

// A URL's parameters read and write its search.
const owners = new WeakMap();

class URLSearchParams {
  #own;

  constructor(init = '') {
    this.#own = typeof init !== 'object' ? parseQuery(String(init)) : Array.from(init[Symbol.iterator] ? init : Object.entries(init), (pair) => [...pair].map(String));
  }

  get #pairs() { return owners.has(this) ? parseQuery(owners.get(this).search) : this.#own; }
  set #pairs(pairs) {
    this.#own = pairs;
    if (owners.has(this)) owners.get(this).search = String(new URLSearchParams(pairs));
  }

  get size() { return this.#pairs.length; }
  append(name, value) { this.#pairs = [...this.#pairs, [String(name), String(value)]]; }
  delete(name, value) { this.#pairs = this.#pairs.filter(([k, v]) => k !== String(name) || (value !== undefined && v !== String(value))); }
  get(name) { return this.getAll(name)[0] ?? null; }
  getAll(name) { return this.#pairs.filter(([key]) => key === String(name)).map(([, value]) => value); }
  has(name, value) { return this.getAll(name).some((other) => value === undefined || other === String(value)); }
  sort() { this.#pairs = this.#pairs.toSorted(([a], [b]) => (a > b) - (a < b)); }
  forEach(visit) { for (const [key, value] of this) visit(value, key, this); }
  keys() { return this.#pairs.map(([key]) => key).values(); }
  values() { return this.#pairs.map(([, value]) => value).values(); }
  entries() { return this.#pairs.map((pair) => [...pair]).values(); }
  [Symbol.iterator]() { return this.entries(); }
  toString() { return this.#pairs.map((pair) => pair.map(encodeForm).join('=')).join('&'); }

  set(name, value) {
    const at = this.#pairs.findIndex(([key]) => key === String(name));
    this.delete(name);
    this.#pairs = this.#pairs.toSpliced(at < 0 ? Infinity : at, 0, [String(name), String(value)]);
  }

  [inspectCustom](depth, options, inspect) {
    return `URLSearchParams {${this.#pairs.map((pair) => ` ${pair.map((text) => inspect(text)).join(' => ')}`).join(',')}${this.size ? ' ' : ''}}`;
  }
}

function cleanPath(path) {
  const kept = [], parts = path.replace(/^\//, '').split('/');
  parts.forEach((part, i) => {
    const dots = part.replace(/%2e/gi, '.');
    if (dots === '..') kept.pop();
    if (dots !== '.' && dots !== '..') kept.push(encodePath(part));
    else if (i === parts.length - 1) kept.push('');
  });
  return `/${kept.join('/')}`;
}

function parseAuthority(text, protocol, input) {
  const match = /^(?:([^:]*)(?::(.*))?@)?(\[[\da-f:.]+\]|[^\0- #/:<>?@[\\\]^|]*)(?::(\d*))?$/i.exec(text);
  const special = protocol in defaultPorts;
  if (!match || match[4] > 65535 || (special && protocol !== 'file:' && !match[3])) throw invalid(input);
  const hostname = special ? decode(match[3]).toLowerCase() : match[3], port = match[4] ? String(Number(match[4])) : '';
  if (/[^ -~]/.test(hostname)) throw unsupported('a host name outside ASCII');
  return { username: encodeUser(match[1] ?? ''), password: encodeUser(match[2] ?? ''), port: port === defaultPorts[protocol] ? '' : port,
    hostname: protocol === 'file:' && hostname === 'localhost' ? '' : hostname };
}

function parse(input, base) {
  let [, scheme, rest, search = '', hash = ''] = /^([a-z][a-z\d+.-]*:)?([^?#]*)(\?[^#]*)?(#.*)?$/is.exec(input.replace(/^[\0- ]+|[\0- ]+$|[\t\n\r]/g, ''));
  const protocol = scheme?.toLowerCase() ?? base?.protocol, special = protocol in defaultPorts;
  if (scheme && !(special && protocol === base?.protocol)) base = undefined;
  if (!protocol || (base && base.hostname === null && !base.pathname.startsWith('/') && (rest || search))) throw invalid(input);
  if (special) rest = rest.replaceAll('\\', '/');
  if (special && protocol !== 'file:' && (!base || rest.startsWith('//'))) rest = rest.replace(/^\/*/, '//');
  let authority = base ?? { username: '', password: '', hostname: special ? '' : null, port: '' };
  if (rest.startsWith('//')) {
    const [, host, path] = /^\/\/([^/]*)(.*)/s.exec(rest);
    [authority, rest] = [parseAuthority(host, protocol, input), path];
  } else if (base && !rest) {
    [rest, search] = [base.pathname, search || base.search];
  } else if (base && !rest.startsWith('/')) {
    rest = (base.pathname.replace(/[^/]*$/, '') || '/') + rest;
  }
  return { ...authority, protocol, pathname: special || rest.startsWith('/') ? cleanPath(rest) : rest, search: encodeQuery(search), hash: encodeFragment(hash) };
}

const marked = (mark, text) => (text === '' ? '' : text.startsWith(mark) ? text : mark + text);

class URL {
  #parts;
  #parameters;

  constructor(input, base) { this.#parts = parse(String(input), base === undefined ? undefined : parse(String(base))); }

  static canParse(input, base) {
    try {
      return Boolean(new URL(input, base));
    } catch {
      return false;
    }
  }

  // A change that would make the URL invalid is ignored.
  #change(parts) {
    const old = this.#parts;
    this.#parts = { ...old, ...parts };
    this.#parts = URL.canParse(this.href) ? parse(this.href) : old;
  }

  static {
    const cleaners = {
      protocol: (text) => `${text.split(':')[0]}:`, username: encodeUser, password: encodeUser, hostname: String, port: String,
      pathname: (text) => marked('/', encodePath(text)), search: (text) => marked('?', encodeQuery(text)), hash: (text) => marked('#', text),
    };
    for (const [name, clean] of Object.entries(cleaners)) {
      Object.defineProperty(this.prototype, name, {
        get() { return (this.#parts[name] ?? '').replace(/^[?#]$/, ''); },
        set(value) { this.#change({ [name]: clean(String(value)) }); },
      });
    }
  }

  get href() {
    const { protocol, username, password, hostname, pathname, search, hash } = this.#parts, user = username + (password && `:${password}`);
    return protocol + (hostname === null ? '' : `//${user && `${user}@`}${this.host}`) + pathname + search + hash;
  }

  set href(text) { this.#parts = parse(String(text)); }
  get host() { return this.hostname + (this.port && `:${this.port}`); }
  set host(text) { this.#change({ hostname: text, port: /:\d+$/.test(text) ? '' : this.port }); }
  get origin() { return defaultPorts[this.protocol] ? `${this.protocol}//${this.host}` : 'null'; }
  get [Symbol.toStringTag]() { return 'URL'; }
  toString() { return this.href; }
  toJSON() { return this.href; }

  get searchParams() {
    owners.set(this.#parameters ??= new URLSearchParams(), this);
    return this.#parameters;
  }

  [inspectCustom](depth, options, inspect) {
    const names = ['href', 'origin', 'protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'searchParams', 'hash'];
    return `URL ${inspect(Object.fromEntries(names.map((name) => [name, this[name]])))}`;
  }
}

function fileURLToPath(url) {
  const { protocol, pathname } = new URL(url);
  if (protocol !== 'file:') throw coded('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file', TypeError);
  return decode(pathname);
}

const pathToFileURL = (path) => new URL(`file://${encoder('%#?\\\\')(load('path').resolve(path))}${/.\/$/.test(path) ? '/' : ''}`);

module.exports = lacking({ URL, URLSearchParams, fileURLToPath, pathToFileURL }, 'url', 'domainToASCII domainToUnicode format parse resolve');
