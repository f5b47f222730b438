package text

import (
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/printf"
	"github.com/vsh/vsh/internal/text/width"
)

// underline prints a line, and below it a mark for each part that was compared.
func (s *sorter) underline(line []byte) {
	s.p.Meter.Fit(2 * len(line))
	out, shown := s.p.Stdout, strings.ReplaceAll(string(line), "\t", ">")
	mark := func(start, end int) {
		if out.Repeat(' ', width.String(shown[:start])); start == end {
			out.Println("^ no match for key")
		} else {
			out.Repeat('_', width.String(shown[start:end]))
			out.Byte('\n')
		}
	}
	out.Println(shown)
	for i := range s.order.Keys {
		key := &s.order.Keys[i]
		start, end := s.order.Bounds(key, line)
		if strings.IndexByte("ghMn", key.Kind) >= 0 {
			text := strings.TrimLeft(string(line[start:end]), " \t")
			start = end - len(text)
			end = start + valueLength(key.Kind, text)
		}
		mark(start, end)
	}
	if len(s.order.Keys) == 0 || !s.order.Stable {
		mark(0, len(line))
	}
}

// valueLength returns the length of the number or month that text starts with.
func valueLength(kind byte, text string) int {
	switch kind {
	case 'g':
		_, length := printf.ParseFloat(text)
		return length
	case 'M':
		if _, err := time.Parse("Jan", text[:min(3, len(text))]); err != nil {
			return 0
		}
		return 3
	}
	const digits = "0123456789"
	rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(strings.TrimPrefix(text, "-"), digits), "."), digits)
	if !strings.ContainsAny(text[:len(text)-len(rest)], digits) {
		return 0
	} else if kind == 'h' && strings.IndexAny(rest, "kKMGTPEZY") == 0 {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}
