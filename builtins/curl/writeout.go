package curl

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// facts returns the variables of --write-out.
func (t *transfer) facts(address string, f *failure) map[string]any {
	response, last, body := cmp.Or(t.response, &http.Response{}), cmp.Or(t.url, &url.URL{}), cmp.Or(t.body, new(""))
	code, elapsed, next, headers := fmt.Sprintf("%03d", response.StatusCode), t.p.Now().Sub(t.started), "", 0
	if location, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		next = location.String()
	}
	for _, values := range response.Header {
		headers += len(values)
	}
	return map[string]any{
		"http_code": code, "response_code": code, "http_version": strings.TrimPrefix(response.Proto, "HTTP/"), "method": t.method,
		"content_type": response.Header.Get("Content-Type"), "num_headers": headers, "num_redirects": t.redirects,
		"url": address, "url_effective": last, "redirect_url": next, "scheme": strings.ToUpper(last.Scheme), "remote_port": cmp.Or(last.Port(), defaultPort(last.Scheme)),
		"filename_effective": t.saved, "size_download": t.size, "size_upload": len(*body), "speed_download": int64(float64(t.size) / max(elapsed.Seconds(), 1e-6)),
		"exitcode": t.p.Status, "errormsg": cmp.Or(f, &failure{}).message,
		"time_namelookup": time.Duration(t.times.resolved.Load()), "time_connect": time.Duration(t.times.connected.Load()), "time_appconnect": time.Duration(t.times.secured.Load()),
		"time_pretransfer": time.Duration(t.times.ready.Load()), "time_starttransfer": t.times.answered, "time_total": elapsed,
	}
}

func (t *transfer) writeOut(format, address string, f *failure) {
	facts, out := t.facts(address, f), io.Writer(t.p.Stdout)
	plain := strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\\`, `\\`, "%%", "%")
	for format != "" {
		before, rest, found := strings.Cut(format, "{")
		before, isHeader := strings.CutSuffix(before, "%header")
		if !found || !isHeader && (len(before)-len(strings.TrimRight(before, "%")))%2 == 0 {
			_, _ = plain.WriteString(out, format[:len(format)-len(rest)])
			format = rest
			continue
		} else if !isHeader {
			before = before[:len(before)-1]
		}
		_, _ = plain.WriteString(out, before)
		name, after, _ := strings.Cut(rest, "}")
		value, known := facts[name]
		switch format = after; {
		case isHeader:
			value = cmp.Or(t.response, &http.Response{}).Header.Get(name)
		case name == "onerror" && f == nil:
			return
		case name == "stdout":
			out = t.p.Stdout
		case name == "stderr":
			out = t.p.Stderr
		case !known && name != "onerror":
			t.p.Unsupported("--write-out %{" + name + "}")
		}
		if d, ok := value.(time.Duration); ok {
			value = strconv.FormatFloat(d.Seconds(), 'f', 6, 64)
		}
		if value != nil {
			_, _ = fmt.Fprint(out, value)
		}
	}
}
