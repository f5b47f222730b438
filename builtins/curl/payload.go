package curl

import (
	"cmp"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"path"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

// A payload is the body that curl's options describe. It has no method if there is none.
type payload struct {
	method, text string
	header       http.Header
}

func mustRead(p *proc.Proc, name string) string {
	text, err := p.ReadFile(name)
	if err != nil {
		p.FailStatus = cannotRead
		p.Fatalf("(%d) Failed to read %s: %v", cannotRead, name, err)
	}
	p.Meter.Reserve(budget.Times(len(text), 4)) // for its encoded copies
	return text
}

func fileOrText(p *proc.Proc, value string) string {
	if name, ok := strings.CutPrefix(value, "@"); ok {
		return mustRead(p, name)
	}
	return value
}

// encoded reads [NAME=]TEXT or [NAME]@FILE, and encodes the text for a query.
func encoded(p *proc.Proc, value string) string {
	name, text, named := strings.Cut(value, "=")
	if at := strings.IndexByte(value, '@'); !named && at >= 0 {
		name, text = value[:at], fileOrText(p, value[at:])
	} else if !named {
		name, text = "", value
	}
	return strings.TrimPrefix(name+"="+url.QueryEscape(text), "=")
}

func readPayload(p *proc.Proc, o *proc.Options) payload {
	if o.Has("T") {
		return payload{method: http.MethodPut, text: mustRead(p, o.Value("T", ""))}
	}
	var fields []string
	for _, option := range o.All {
		switch value := option.Value; option.Name {
		case "d":
			if strings.HasPrefix(value, "@") {
				value = strings.NewReplacer("\r", "", "\n", "").Replace(fileOrText(p, value))
			}
			fields = append(fields, value)
		case "data-binary", "json":
			fields = append(fields, fileOrText(p, value))
		case "data-raw":
			fields = append(fields, value)
		case "data-urlencode":
			fields = append(fields, encoded(p, value))
		}
	}
	switch {
	case o.Has("F", "form-string") && fields != nil:
		p.Usagef("a request has either data or a form")
	case o.Has("F", "form-string"):
		return readForm(p, o)
	case o.Has("json"):
		return payload{http.MethodPost, strings.Join(fields, ""), http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}}
	case fields != nil:
		return payload{http.MethodPost, strings.Join(fields, "&"), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	}
	return payload{}
}

func readForm(p *proc.Proc, o *proc.Options) payload {
	var body strings.Builder
	var boundary [8]byte
	p.Random(boundary[:])
	form := multipart.NewWriter(&body)
	_ = form.SetBoundary(fmt.Sprintf("------------------------%x", boundary)) // it is valid, and so are the writes to memory below
	escape := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace
	for _, option := range o.All {
		name, content, ok := strings.Cut(option.Value, "=")
		if option.Name != "F" && option.Name != "form-string" {
			continue
		} else if !ok {
			p.Usagef("option -F: want NAME=CONTENT")
		}
		file, kind := "", ""
		if option.Name == "F" {
			content, file, kind = formContent(p, content)
		}
		header, disposition := textproto.MIMEHeader{}, `form-data; name="`+escape(name)+`"`
		if file != "" {
			disposition += `; filename="` + escape(file) + `"`
		}
		if header.Set("Content-Disposition", disposition); kind != "" {
			header.Set("Content-Type", escape(kind))
		}
		part, _ := form.CreatePart(header)
		_, _ = part.Write([]byte(content))
	}
	_ = form.Close()
	return payload{http.MethodPost, body.String(), http.Header{"Content-Type": {form.FormDataContentType()}}}
}

// formContent reads CONTENT;type=TYPE;filename=NAME.
func formContent(p *proc.Proc, spec string) (content, file, kind string) {
	parts := strings.Split(spec, ";")
	for _, part := range parts[1:] {
		if value, ok := strings.CutPrefix(part, "type="); ok {
			kind = value
		} else if value, ok := strings.CutPrefix(part, "filename="); ok {
			file = value
		} else {
			parts[0] += ";" + part
		}
	}
	switch content = parts[0]; {
	case strings.HasPrefix(content, "<"):
		return mustRead(p, content[1:]), file, kind
	case strings.HasPrefix(content, "@"):
		known := map[string]string{".txt": "text/plain", ".html": "text/html", ".xml": "application/xml", ".pdf": "application/pdf",
			".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".svg": "image/svg+xml"}
		return mustRead(p, content[1:]), cmp.Or(file, path.Base(content[1:])), cmp.Or(kind, known[path.Ext(content)], "application/octet-stream")
	}
	return content, file, kind
}
