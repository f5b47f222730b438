package linesearch

import (
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// JSONText returns data as ripgrep's JSON holds it: as text if it is UTF-8, and otherwise in base 64.
func JSONText(m *budget.Meter, data []byte) string {
	m.Fit(budget.Times(len(data), 12))
	if !utf8.Valid(data) {
		return `{"bytes":"` + base64.StdEncoding.EncodeToString(data) + `"}`
	}
	out := []byte(`{"text":"`)
	for _, c := range data {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			out = append(out, '\\', `"\bfnrt`[i])
		} else if c < ' ' {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, c)
		}
	}
	return string(append(out, `"}`...))
}

func (s *searcher) showJSON(start, end int, selected bool) {
	m, kind := s.p.Meter, "context"
	write := func(format string, args ...any) { s.out.Print(fmt.Sprintf(format, args...)) }
	path := JSONText(m, []byte(s.Label))
	if !s.Shown {
		write(`{"type":"begin","data":{"path":%s}}`+"\n", path)
	}
	if selected {
		kind = "match"
	}
	number := "null"
	if s.Numbers {
		number = fmt.Sprint(s.lineAt(start))
	}
	write(`{"type":"%s","data":{"path":%s,"lines":%s,"line_number":%s,"absolute_offset":%d,"submatches":[`,
		kind, path, JSONText(m, s.text[start:end]), number, s.Size+int64(start))
	line, comma := s.content(start, end), ""
	s.eachMatch(line, func(from, to int) {
		write(`%s{"match":%s,"start":%d,"end":%d}`, comma, JSONText(m, line[from:to]), from, to)
		comma = ","
	})
	write("]}}\n")
}
