package curl

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

const curlUsage = `curl [OPTION]... URL...
Transfer data over HTTP, to the destinations that this sandbox allows. There is no progress meter.

  -X, --request=METHOD       use this method
  -H, --header=HEADER        add a header, or the lines of @FILE
  -A, --user-agent=TEXT      set that header
  -e, --referer=URL          set that header
  -b, --cookie=NAME=VALUE    send cookies, or those of a file
  -c, --cookie-jar=FILE      save the cookies there
  -r, --range=RANGE          ask for these bytes
  -u, --user=USER:PASSWORD   use basic authentication
      --oauth2-bearer=TOKEN  send a bearer token
  -d, --data=DATA, --data-ascii  post form data, or @FILE without its newlines
      --data-binary=DATA     post it, or @FILE, as it is
      --data-raw=DATA        post it, even if it starts with @
      --data-urlencode=DATA  post [NAME=]TEXT or [NAME]@FILE, encoded
      --json=DATA            post JSON, or @FILE
  -F, --form=NAME=CONTENT    post a part: text, @FILE as a file, or <FILE as text
      --form-string=NAME=TEXT  post a part of text
  -T, --upload-file=FILE     put a file
  -G, --get                  send the data as the query
      --url-query=DATA       add to the query, encoded as for --data-urlencode
  -I, --head                 print only the headers
  -i, --include              print the headers too
  -D, --dump-header=FILE     write the headers there
  -o, --output=FILE          write the next URL's body there
  -O, --remote-name          write it under its own name
      --remote-name-all      do so for every URL
  -J, --remote-header-name   or under the name that the server gives
  -C, --continue-at=OFFSET   get only the rest; - is the size of the file
      --output-dir=DIR       put those files in DIR
      --create-dirs          make their folders
  -w, --write-out=FORMAT     then print %{http_code}, %{url_effective} and the like
  -L, --location             follow redirects
      --max-redirs=NUM       but not more than these
  -f, --fail                 fail with status 22, and print nothing, on an HTTP error
      --fail-with-body       the same, but print the body
  -s, --silent               print no errors
  -S, --show-error           print them after all
  -v, --verbose              show the request and the headers on standard error
  -m, --max-time=SECONDS     limit each attempt
      --connect-timeout=SECONDS  limit the wait for a connection
      --max-filesize=SIZE    limit the body
      --retry=NUM            try again after a timeout or a passing HTTP error
      --retry-delay=SECONDS  wait so long between tries
      --retry-max-time=SECONDS  do not start a try later than this
      --retry-connrefused    try again if there is no connection
      --retry-all-errors     or after any error
      --fail-early           stop at the first URL that fails
      --compressed           ask for gzip or deflate, and decompress it
      --url=URL              another URL
  -g, --globoff              take [] and {} in a URL literally
  -V                         print the version
  -k, --insecure             take any certificate from a server in this shell; others are always checked
  -N, --no-buffer, -q, -#, --progress-bar, --no-progress-meter, --http1.1, --http2, --tlsv1.2, --tlsv1.3, --basic, --no-keepalive, -4, --ipv4  accepted; they change nothing here
      --noproxy=HOSTS        the same
      --proto=LIST           allow only these protocols, as in =https
Unsupported: -x --proxy -E --cert --cacert -K --config -n --netrc -6 --resolve --unix-socket --digest --next --path-as-is --post301 --post302 --location-trusted --limit-rate
`

func (n *network) curl(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(curlUsage)
	urls := append(o.Args, o.Values("url")...)
	if o.Has("V") {
		p.Stdout.Println("curl (vsh) ", proc.Version)
		return nil
	} else if len(urls) == 0 {
		p.Usagef("no URL specified")
	}
	var outputs []proc.Option
	for _, option := range o.All {
		if option.Name == "o" || option.Name == "O" {
			outputs = append(outputs, option)
		}
	}
	outputs = append(outputs, slices.Repeat([]proc.Option{{Name: o.Last("remote-name-all")}}, len(urls))...)
	content, cookies := readPayload(p, o), readCookies(p, o)
	for i, address := range urls {
		if _, rest, _ := strings.Cut(strings.Replace(address, "://", "", 1), "/"); strings.ContainsAny(rest, "[{") && !o.Has("g") {
			p.Unsupported("a pattern in a URL (-g takes it literally)")
		}
		t := n.curlTransfer(p, o, content)
		t.cookies = cookies
		t.insecure = o.Has("k")
		f := t.fetch(o, address, content, outputs[i])
		if o.Has("c") {
			f = cmp.Or(f, t.writeFile(o.Value("c", ""), cookies.String(), nil))
		}
		if p.Status = 0; f != nil {
			if p.Status = f.code; !o.Has("s") || o.Has("S") {
				p.Notef("(%d) %s", f.code, f.message)
			}
		}
		if t.writeOut(fileOrText(p, o.Value("w", "")), address, f); f != nil && o.Has("fail-early") {
			break
		}
	}
	return nil
}

func (n *network) curlTransfer(p *proc.Proc, o *proc.Options, content payload) *transfer {
	t := &transfer{network: n, p: p, method: http.MethodGet, keepMethod: o.Has("X"), header: http.Header{}, maxRedirects: -1,
		retries: o.Int("retry", 0, 0, "number of retries"), retryDelay: seconds(p, o, "retry-delay"), retryFor: seconds(p, o, "retry-max-time"),
		timeout: seconds(p, o, "m"), connectTimeout: seconds(p, o, "connect-timeout"), decompress: o.Has("compressed"), started: p.Now()}
	t.retriesAfter = func(f *failure) bool {
		if f == nil {
			return o.Has("retry-all-errors") && o.Has("f", "fail-with-body") && t.response.StatusCode >= 400
		}
		return o.Has("retry-all-errors") || o.Has("retry-connrefused") && f.code == cannotConnect
	}
	if list, exact := strings.CutPrefix(o.Value("proto", "=http,https"), "="); exact {
		t.protocols = strings.Split(list, ",")
	} else {
		p.Unsupported("--proto with a list that does not start with =")
	}
	var ok bool
	if t.maxSize, ok = units.Size(o.Value("max-filesize", "0")); !ok {
		p.Usagef("option --max-filesize: expected a size")
	}
	if o.Has("L") {
		if t.maxRedirects = o.Int("max-redirs", 50, -1, "number of redirects"); t.maxRedirects < 0 {
			t.maxRedirects = proc.Any
		}
	}
	defaults := http.Header{"Accept": {"*/*"}, "User-Agent": {o.Value("A", "curl/7.88.1")}}
	for option, header := range map[string][2]string{"e": {"Referer"}, "r": {"Range", "bytes="}, "oauth2-bearer": {"Authorization", "Bearer "}} {
		if o.Has(option) {
			defaults.Set(header[0], header[1]+o.Value(option, ""))
		}
	}
	if given := slices.DeleteFunc(o.Values("b"), isCookieFile); len(given) > 0 {
		defaults.Set("Cookie", strings.Join(given, ";"))
	}
	switch {
	case o.Has("I"):
		t.method = http.MethodHead
	case content.method != "" && !o.Has("G"):
		t.method, t.body = content.method, &content.text
		maps.Copy(defaults, content.header)
	}
	if t.method = o.Value("X", t.method); t.decompress {
		defaults.Set("Accept-Encoding", "deflate, gzip")
	}
	if user, password, _ := strings.Cut(o.Value("u", ""), ":"); o.Has("u") {
		(&http.Request{Header: defaults}).SetBasicAuth(user, password)
	}
	for _, value := range o.Values("H") {
		for line := range strings.Lines(strings.TrimPrefix(fileOrText(p, value), "\ufeff")) {
			if line = strings.TrimSpace(line); line != "" {
				t.addHeader(line, defaults)
			}
		}
	}
	maps.Copy(t.header, defaults)
	return t
}

func (t *transfer) fetch(o *proc.Options, address string, content payload, output proc.Option) *failure {
	p := t.p
	defer t.close()
	if f := t.setURL(address); f != nil {
		return f
	}
	var query []string
	for _, value := range o.Values("url-query") {
		query = append(query, encoded(p, value))
	}
	if o.Has("G") && content.text != "" {
		query = append(query, content.text)
	} else if o.Has("T") && o.Value("T", "") != "-" && strings.HasSuffix(t.url.Path, "/") {
		t.url = t.url.JoinPath(path.Base(o.Value("T", "")))
	}
	for _, part := range query {
		t.url.RawQuery = strings.TrimPrefix(t.url.RawQuery+"&"+part, "&")
	}
	remoteNamed := output.Name == "O" || output.Name == "remote-name-all"
	if remoteNamed {
		if output.Value = t.remoteName(); output.Value == "" && !o.Has("J") {
			return failf(cannotWrite, "Remote file name has no length")
		}
	}
	if t.saved = output.Value; t.saved != "" && t.saved != "-" {
		t.saved = proc.JoinPath(o.Value("output-dir", ""), t.saved)
	}
	if o.Value("C", "") == "-" {
		t.resume(t.sizeOf(t.saved))
	} else {
		t.resume(int64(o.Int("C", 0, 0, "offset")))
	}
	headers := ""
	t.onResponse = func(r *http.Response) {
		text := headerLines(r.Proto+" "+r.Status, r.Header, "", "\r\n") + "\r\n"
		p.Meter.Reserve(2 * len(text))
		if headers += text; o.Has("v") {
			_, _ = p.Stderr.WriteString(headerLines(r.Proto+" "+r.Status, r.Header, "< ", "\r\n") + "< \r\n")
		}
	}
	if o.Has("v") {
		t.onRequest = func(r *http.Request) {
			_, _ = p.Stderr.WriteString(headerLines(r.Method+" "+r.URL.RequestURI()+" HTTP/1.1\r\n> Host: "+r.Host, r.Header, "> ", "\r\n") + "> \r\n")
		}
	}
	if f := t.open(); f != nil {
		return f
	}
	if o.Has("D") {
		if f := t.writeFile(o.Value("D", ""), headers, nil); f != nil {
			return f
		}
	}
	if !o.Has("i", "I") {
		headers = ""
	}
	if name := t.suggestedName(); name != "" && remoteNamed && o.Has("J") {
		if t.saved = proc.JoinPath(o.Value("output-dir", ""), name); t.exists(t.saved) {
			return failf(cannotWrite, "Failure writing output to %s: File exists", t.saved)
		}
	}
	return t.save(o, headers)
}

// save writes what was fetched, after some headers.
func (t *transfer) save(o *proc.Options, headers string) *failure {
	var refused *failure
	body := t.copyTo
	switch status := t.response.StatusCode; {
	case t.offset > 0 && status == http.StatusRequestedRangeNotSatisfiable: // it is whole already
		return nil
	case status >= 400 && o.Has("f", "fail-with-body"):
		if refused = failf(httpError, "The requested URL returned error: %d", status); o.Has("f") {
			body = nil
		}
	case t.offset > 0 && status != http.StatusPartialContent:
		return failf(cannotResume, "HTTP server doesn't seem to support byte ranges. Cannot resume.")
	}
	if body == nil && headers == "" {
		return refused
	} else if o.Has("create-dirs") {
		_ = t.p.FS.MkdirAll(path.Dir(t.saved), 0o750) // creating the file reports any fault
	}
	return cmp.Or(t.writeFile(cmp.Or(t.saved, "-"), headers, body), refused)
}
