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
  -T, --timeout=SECONDS        limit each wait
  -t, --tries=NUM              try so many times after a timeout
      --max-redirect=NUM       follow no more redirects than these
      --content-on-error       save the body of an error too
      --show-progress          accepted; there is no progress meter
Unsupported: -r --recursive -m --mirror -c --continue -N --timestamping -b -p -k -o --no-check-certificate --content-disposition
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
	if name := o.Value("O", "-"); name != "-" {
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
		maxRedirects: o.Int("max-redirect", 20, 0, "number of redirects"), retries: o.Int("t", 1, 0, "number of tries") - 1}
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
		if name = t.freeName(o); name == "" {
			return nil
		}
	}
	if f := t.open(); f != nil {
		return f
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

// freeName numbers a name that is taken, or returns "" if the file is to be kept.
func (t *transfer) freeName(o *proc.Options) string {
	base := cmp.Or(t.remoteName(), "index.html")
	if t.url.RawQuery != "" {
		base += "?" + strings.ReplaceAll(t.url.RawQuery, "/", "%2F")
	}
	base = proc.JoinPath(o.Value("P", ""), base)
	for name, i := base, 1; ; name, i = base+"."+strconv.Itoa(i), i+1 {
		if _, err := t.p.FS.Lstat(name); err != nil && name != "-" {
			return name
		} else if t.p.Meter.Work(10); o.Has("no-clobber") || slices.Contains(o.Values("n"), "c") {
			return ""
		}
	}
}
