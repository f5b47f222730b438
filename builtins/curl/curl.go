package curl

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/printf"
	"github.com/vsh/vsh/internal/units"
	"github.com/vsh/vsh/proc"
)

const curlUsage = `curl [OPTION]... URL...
Transfer data over HTTP, to the destinations that this sandbox allows. There is no progress meter.

  -X, --request=METHOD       use this method
  -H, --header=HEADER        add a header, or the lines of @FILE
  -A, --user-agent=TEXT      set that header
  -e, --referer=URL          set that header
  -b, --cookie=NAME=VALUE    send cookies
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
  -I, --head                 print only the headers
  -i, --include              print the headers too
  -D, --dump-header=FILE     write the headers there
  -o, --output=FILE          write the next URL's body there
  -O, --remote-name          write it under its own name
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
      --connect-timeout=SECONDS  limit the wait for each response's headers
      --max-filesize=SIZE    limit the body
      --retry=NUM            try again after a timeout or a passing HTTP error
      --retry-delay=SECONDS  wait so long between tries
      --retry-all-errors, --retry-connrefused  try again after any error
      --compressed           ask for gzip, and decompress it
      --url=URL              another URL
  -g, --globoff              take [] and {} in a URL literally
  -N, --no-buffer, -q, -#, --progress-bar, --no-progress-meter, --http1.1, --tlsv1.2, --basic  accepted; they change nothing here
Unsupported: -k --insecure -x --proxy -c --cookie-jar -C --continue-at -E --cert --cacert -K --config -J -n --netrc -4 -6 --resolve --http2 --unix-socket --digest
`

func (n *network) curl(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(curlUsage)
	urls := append(o.Args, o.Values("url")...)
	if len(urls) == 0 {
		p.Usagef("no URL specified")
	}
	var outputs []proc.Option
	for _, option := range o.All {
		if option.Name == "o" || option.Name == "O" {
			outputs = append(outputs, option)
		}
	}
	outputs = append(outputs, make([]proc.Option, len(urls))...)
	content := readPayload(p, o)
	for i, address := range urls {
		if _, rest, _ := strings.Cut(strings.Replace(address, "://", "", 1), "/"); strings.ContainsAny(rest, "[{") && !o.Has("g") {
			p.Unsupported("a pattern in a URL (-g takes it literally)")
		}
		t, start := n.curlTransfer(p, o, content), p.Now()
		f := t.fetch(o, address, content, outputs[i])
		if p.Status = 0; f != nil {
			if p.Status = f.code; !o.Has("s") || o.Has("S") {
				p.Notef("(%d) %s", f.code, f.message)
			}
		}
		t.writeOut(o.Value("w", ""), p.Now().Sub(start))
	}
	return nil
}

func (n *network) curlTransfer(p *proc.Proc, o *proc.Options, content payload) *transfer {
	t := &transfer{network: n, p: p, method: http.MethodGet, keepMethod: o.Has("X"), header: http.Header{}, maxRedirects: -1,
		retries: o.Int("retry", 0, 0, "number of retries"), retryAll: o.Has("retry-all-errors"), retryDelay: seconds(p, o, "retry-delay"),
		timeout: seconds(p, o, "m"), quiet: seconds(p, o, "connect-timeout"), decompress: o.Has("compressed")}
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
	for option, header := range map[string][2]string{"e": {"Referer"}, "r": {"Range", "bytes="}, "oauth2-bearer": {"Authorization", "Bearer "}, "b": {"Cookie"}} {
		if o.Has(option) {
			defaults.Set(header[0], header[1]+strings.Join(o.Values(option), "; "))
		}
	}
	switch {
	case o.Has("b") && !strings.Contains(o.Value("b", ""), "="):
		p.Unsupported("a file of cookies")
	case o.Has("I"):
		t.method = http.MethodHead
	case content.method != "" && !o.Has("G"):
		t.method, t.body = content.method, &content.text
		maps.Copy(defaults, content.header)
	}
	if t.method = o.Value("X", t.method); t.decompress {
		defaults.Set("Accept-Encoding", "gzip")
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
	if o.Has("G") && content.text != "" {
		t.url.RawQuery = strings.TrimPrefix(t.url.RawQuery+"&"+content.text, "&")
	} else if o.Has("T") && strings.HasSuffix(t.url.Path, "/") {
		t.url = t.url.JoinPath(path.Base(o.Value("T", "")))
	}
	if output.Name == "O" {
		if output.Value = t.remoteName(); output.Value == "" {
			return failf(cannotWrite, "Remote file name has no length")
		}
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
	t.quiet = 0
	if o.Has("D") {
		if f := t.writeFile(o.Value("D", ""), headers, nil); f != nil {
			return f
		}
	}
	var refused *failure
	if status := t.response.StatusCode; status >= 400 && o.Has("f", "fail-with-body") {
		if refused = failf(httpError, "The requested URL returned error: %d", status); o.Has("f") {
			return refused
		}
	}
	if !o.Has("i", "I") {
		headers = ""
	}
	name := cmp.Or(output.Value, "-")
	if name != "-" && o.Has("output-dir") {
		name = proc.JoinPath(o.Value("output-dir", ""), name)
	}
	if o.Has("create-dirs") {
		_ = p.FS.MkdirAll(path.Dir(name), 0o750) // creating the file reports any fault
	}
	return cmp.Or(t.writeFile(name, headers, t.copyTo), refused)
}

// writeFile writes text, and then the body if that is given, to a file or for "-" to standard output.
func (t *transfer) writeFile(name, text string, body func(io.Writer) *failure) *failure {
	t.p.Stdout.Flush()
	file, err := t.p.Descriptor(1), error(nil)
	if name != "-" {
		file, err = t.p.Create(name)
	}
	if err == nil {
		defer func() { _ = file.Close() }()
		_, err = file.WriteString(text)
	}
	if err != nil {
		return failf(cannotWrite, "Failure writing output to %s: %s", name, proc.Reason(err))
	} else if body == nil {
		return nil
	}
	return body(file)
}

func (t *transfer) writeOut(format string, elapsed time.Duration) {
	response := cmp.Or(t.response, &http.Response{})
	values := map[string]string{
		"http_code": fmt.Sprintf("%03d", response.StatusCode), "response_code": fmt.Sprintf("%03d", response.StatusCode),
		"content_type": response.Header.Get("Content-Type"), "size_download": strconv.FormatInt(t.size, 10), "method": t.method,
		"num_redirects": strconv.Itoa(t.redirects), "time_total": fmt.Sprintf("%.6f", elapsed.Seconds()), "exitcode": strconv.Itoa(t.p.Status),
		"http_version": strings.TrimPrefix(response.Proto, "HTTP/"), "url_effective": "", "redirect_url": "",
	}
	if t.url != nil {
		values["url_effective"] = t.url.String()
	}
	if next, err := response.Location(); err == nil {
		values["redirect_url"] = next.String()
	}
	for format = fileOrText(t.p, format); format != ""; {
		before, rest, found := strings.Cut(format, "%{")
		text, _ := printf.Unescape(nil, strings.ReplaceAll(before, "%%", "%"), printf.GNUEcho)
		name, after, _ := strings.Cut(rest, "}")
		value, known := values[name]
		if found && !known {
			t.p.Unsupported("--write-out %{" + name + "}")
		}
		t.p.Stdout.Print(string(text), value)
		format = after
	}
}
