package curl

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

const wgetUsage = `wget [OPTION]... URL...
Download files over HTTP, from the destinations that this sandbox allows.

  -O, --output-document=FILE   write everything there; - is standard output
  -P, --directory-prefix=DIR   save files in DIR
  -i, --input-file=FILE        read more URLs from FILE
  -n MODE                      -nc keeps a file that exists, and -nv is quieter
      --no-clobber             the same as -nc
      --no-verbose             the same as -nv
  -c, --continue               get only the rest of a file that exists
      --content-disposition    save it under the name that the server gives
  -q, --quiet                  print no messages
  -S, --server-response        print the headers
      --spider                 only check that the URL is there
      --header=HEADER          add a header
  -U, --user-agent=TEXT        set that header
      --user=USER, --http-user  use basic authentication
      --password=PASSWORD, --http-password  with this password
      --method=METHOD          use this method
      --post-data=DATA, --body-data  send this
      --post-file=FILE, --body-file  send that file
  -T, --timeout=SECONDS, --read-timeout  limit each wait
      --connect-timeout=SECONDS  limit the wait for a connection
  -t, --tries=NUM              try so many times after a timeout
      --retry-connrefused      or if there is no connection
      --waitretry=SECONDS      wait so long between tries
      --max-redirect=NUM       follow no more redirects than these
      --content-on-error       save the body of an error too
      --no-check-certificate   accepted; certificates are checked all the same
      --show-progress          accepted; there is no progress meter
      --progress=TYPE          the same
Unsupported: -r --recursive -m --mirror -N --timestamping -b -p -k -o
`

func (n *network) wget(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(wgetUsage)
	urls := o.Args
	if o.Has("i") {
		urls = append(urls, strings.Fields(strings.TrimPrefix(mustRead(p, o.Value("i", "")), "\ufeff"))...)
	}
	if len(urls) == 0 {
		p.FailStatus = 1
		p.Usagef("missing URL")
	}
	if name := o.Value("O", "-"); name != "-" && !o.Has("c") {
		file, err := p.Create(name)
		if p.FailStatus = 1; err != nil {
			return err
		}
		p.Give(p, 1, file)
	}
	for _, address := range urls {
		t := n.wgetTransfer(p, o)
		f := t.download(o, address)
		if f == nil {
			continue
		}
		p.Status = cmp.Or(map[int]int{badURL: 1, badProtocol: 1, cannotWrite: 3, badCert: 5, httpError: 8, manyRedirects: 8}[f.code], 4)
		if f.code == httpError && t.response.StatusCode == http.StatusUnauthorized {
			p.Status = 6
		}
		if !o.Has("q") {
			p.Notef("%s: %s", address, f.message)
		}
	}
	return nil
}

func (n *network) wgetTransfer(p *proc.Proc, o *proc.Options) *transfer {
	t := &transfer{network: n, p: p, method: http.MethodGet, header: http.Header{}, quiet: seconds(p, o, "T"),
		maxRedirects: o.Int("max-redirect", 20, 0, "number of redirects"), retries: o.Int("t", 1, 0, "number of tries") - 1,
		connectTimeout: seconds(p, o, "connect-timeout"), retryDelay: seconds(p, o, "waitretry"), started: p.Now()}
	t.retriesAfter = func(f *failure) bool { return f != nil && f.code == cannotConnect && o.Has("retry-connrefused") }
	defaults := http.Header{"Accept": {"*/*"}, "User-Agent": {o.Value("U", "Wget/1.21.3")}}
	if o.Has("post-data", "post-file") {
		body := o.Value("post-data", "")
		if o.Has("post-file") {
			body = mustRead(p, o.Value("post-file", ""))
		}
		t.method, t.body = http.MethodPost, &body
		defaults.Set("Content-Type", "application/x-www-form-urlencoded")
	} else if o.Has("spider") {
		t.method = http.MethodHead
	}
	for _, line := range o.Values("header") {
		t.addHeader(line, defaults)
	}
	maps.Copy(t.header, defaults)
	if t.method = strings.ToUpper(o.Value("method", t.method)); o.Has("user") {
		t.setBasicAuth(o.Value("user", ""), o.Value("password", ""))
	}
	if o.Has("S") {
		t.onResponse = func(r *http.Response) {
			_, _ = p.Stderr.WriteString(headerLines(r.Proto+" "+r.Status, r.Header, "  ", "\n"))
		}
	}
	return t
}

func (t *transfer) download(o *proc.Options, address string) *failure {
	defer t.close()
	if f := t.setURL(address); f != nil {
		return f
	}
	name := "-"
	if !o.Has("O", "spider") {
		if name = t.freeName(o, t.nameFromURL()); name == "" {
			return nil
		}
	}
	if o.Has("c") {
		name = o.Value("O", name)
		t.resume(t.sizeOf(name))
	}
	if f := t.open(); f != nil {
		return f
	}
	if status := t.response.StatusCode; t.offset > 0 && status == http.StatusRequestedRangeNotSatisfiable { // it is whole already
		return nil
	} else if status != http.StatusPartialContent {
		t.offset = 0
	}
	if suggested := t.suggestedName(); suggested != "" && o.Has("content-disposition") && !o.Has("O", "spider") && t.offset == 0 {
		if name = t.freeName(o, suggested); name == "" {
			return nil
		}
	}
	var refused *failure
	if t.response.StatusCode >= 400 {
		if refused = failf(httpError, "ERROR %s", t.response.Status); !o.Has("content-on-error") {
			return refused
		}
	}
	if o.Has("P") {
		_ = t.p.FS.MkdirAll(o.Value("P", ""), 0o777) // creating the file reports any fault
	}
	f := cmp.Or(t.writeFile(name, "", t.copyTo), refused)
	if f == nil && !o.Has("q", "spider") {
		_, _ = fmt.Fprintf(t.p.Stderr, "‘%s’ saved [%d]\n", o.Value("O", name), t.size)
	}
	return f
}

func (t *transfer) nameFromURL() string {
	name := cmp.Or(t.remoteName(), "index.html")
	if t.url.RawQuery != "" {
		name += "?" + strings.ReplaceAll(t.url.RawQuery, "/", "%2F")
	}
	return name
}

// freeName numbers a name that is taken, or returns "" if the file is to be kept.
func (t *transfer) freeName(o *proc.Options, base string) string {
	base = proc.JoinPath(o.Value("P", ""), base)
	for name, i := base, 1; ; name, i = base+"."+strconv.Itoa(i), i+1 {
		if name != "-" && (o.Has("c") || !t.exists(name)) {
			return name
		} else if t.p.Meter.Work(10); o.Has("no-clobber") || slices.Contains(o.Values("n"), "c") {
			return ""
		}
	}
}
