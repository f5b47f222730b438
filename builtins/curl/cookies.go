package curl

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/proc"
)

// A jar holds cookies from one request to the next. Its file is in Netscape's format.
type jar struct {
	p       *proc.Proc
	cookies []cookie
}

type cookie struct {
	domain      string // with a leading dot if it is for the hosts below too
	path        string
	name, value string
	expires     int64 // 0 for the end of the session
	secure      bool
	httpOnly    bool
}

const httpOnlyMark = "#HttpOnly_"

func isCookieFile(value string) bool { return !strings.Contains(value, "=") }

// readCookies returns the jar that curl's options ask for, or nil. A file that is missing is an empty one.
func readCookies(p *proc.Proc, o *proc.Options) *jar {
	if !o.Has("c") && !slices.ContainsFunc(o.Values("b"), isCookieFile) {
		return nil
	}
	j := &jar{p: p}
	for _, name := range o.Values("b") {
		if !isCookieFile(name) {
			continue
		}
		text, _ := p.ReadFile(name)
		for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
			line, httpOnly := strings.CutPrefix(strings.TrimRight(line, "\r\n"), httpOnlyMark)
			if f := strings.Split(line, "\t"); len(f) == 7 && line[0] != '#' {
				expires, _ := strconv.ParseInt(f[4], 10, 64)
				if f[0] = strings.TrimPrefix(f[0], "."); f[1] == "TRUE" {
					f[0] = "." + f[0]
				}
				j.add(cookie{f[0], f[2], f[5], f[6], expires, f[3] == "TRUE", httpOnly})
			}
		}
	}
	return j
}

func (j *jar) add(c cookie) {
	j.p.Meter.Reserve(128 + len(c.path) + len(c.name) + len(c.value))
	j.p.Meter.Work(len(j.cookies))
	j.cookies = slices.DeleteFunc(j.cookies, func(old cookie) bool { return old.domain == c.domain && old.path == c.path && old.name == c.name })
	if c.expires == 0 || c.expires > j.p.Now().Unix() {
		j.cookies = append(j.cookies, c)
	}
}

func (c cookie) isFor(host string) bool {
	return host == c.domain || strings.HasPrefix(c.domain, ".") && strings.HasSuffix("."+host, c.domain)
}

// take keeps the cookies that a response sets.
func (j *jar) take(from *url.URL, response *http.Response) {
	for _, set := range response.Cookies() {
		c := cookie{hostOf(from), cmp.Or(set.Path, path.Dir(from.Path)), set.Name, set.Value, 0, set.Secure, set.HttpOnly}
		if set.Domain != "" {
			c.domain = "." + strings.ToLower(strings.TrimPrefix(set.Domain, "."))
		}
		if set.MaxAge != 0 {
			c.expires = j.p.Now().Unix() + int64(set.MaxAge)
		} else if !set.Expires.IsZero() {
			c.expires = max(1, set.Expires.Unix())
		}
		if c.isFor(hostOf(from)) {
			j.add(c)
		}
	}
}

// addTo puts the cookies for a request before those that it has.
func (j *jar) addTo(r *http.Request) {
	var pairs []string
	for _, c := range slices.Backward(j.cookies) {
		if c.isFor(hostOf(r.URL)) && strings.HasPrefix(r.URL.Path+"/", strings.TrimSuffix(c.path, "/")+"/") && (!c.secure || r.URL.Scheme == "https") {
			pairs = append(pairs, c.name+"="+c.value)
		}
	}
	if pairs != nil {
		r.Header.Set("Cookie", strings.Join(append(pairs, r.Header["Cookie"]...), "; "))
	}
}

func (j *jar) String() string {
	var text strings.Builder
	text.WriteString("# Netscape HTTP Cookie File\n\n")
	flag := map[bool]string{true: "TRUE", false: "FALSE"}
	for _, c := range slices.Backward(j.cookies) {
		if c.httpOnly {
			text.WriteString(httpOnlyMark)
		}
		fmt.Fprintf(&text, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n", c.domain, flag[strings.HasPrefix(c.domain, ".")], c.path, flag[c.secure], c.expires, c.name, c.value)
	}
	return text.String()
}
