package text

import (
	"bytes"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
)

// A portion is the amount that head or tail was asked for.
type portion struct {
	count int64
	sign  byte
	bytes bool
	delim byte
}

func parsePortion(p *proc.Proc, o *proc.Options) portion {
	part := portion{count: 10, delim: o.Delimiter("z")}
	for _, option := range o.All {
		if option.Name != "c" && option.Name != "n" && option.Name != "NUM" {
			continue
		}
		text, unit, ok := option.Value, "lines", false
		if part.sign == '-' { // but tail goes on counting from the start, once told to
			part.sign = 0
		}
		if part.bytes = option.Name == "c"; part.bytes {
			unit = "bytes"
		}
		if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
			if part.sign != '+' || p.Name() != "tail" {
				part.sign = text[0]
			}
			text = text[1:]
		}
		if part.count, ok = units.Size(strings.TrimLeft(text, " ")); !ok {
			p.Fatalf("invalid number of %s: %s", unit, quote.Curly(text))
		}
	}
	return part
}

// skip passes over the portion, copying it to w unless that is nil.
func (part portion) skip(in *proc.Input, w *proc.Writer) {
	for left := part.count; left > 0 && !in.AtEnd(); {
		chunk, n := in.Chunk(), 0
		if part.bytes {
			n = int(min(left, int64(len(chunk))))
			left -= int64(n)
		}
		for ; !part.bytes && left > 0; left-- {
			i := bytes.IndexByte(chunk[n:], part.delim)
			if i < 0 {
				n = len(chunk)
				break
			}
			n += i + 1
		}
		if in.Unread(len(chunk) - n); w != nil {
			w.Put(chunk[:n])
		}
	}
}

// last returns the final portion of the input, and copies what comes before to w unless that is nil.
func (part portion) last(in *proc.Input, w *proc.Writer) []byte {
	for kept := 0; ; {
		want := 2*kept + 32<<10
		data := in.Peek(want)
		start := int(max(0, int64(len(data))-part.count))
		if !part.bytes {
			start = len(data)
			for left := part.count; left > 0 && start > 0; left-- {
				start = lastIndexByte(data[:start-1], part.delim) + 1
			}
		}
		if in.Take(start); w != nil {
			w.Put(data[:start])
		}
		if kept = len(data) - start; len(data) < want {
			return in.Take(kept)
		}
	}
}

func wantsHeaders(o *proc.Options) bool {
	return o.Last("q", "v") == "v" || len(o.Args) > 1 && !o.Has("q")
}

func printHeader(w *proc.Writer, name string, first bool) {
	if !first {
		w.Byte('\n')
	}
	w.Println("==> ", displayName(name), " <==")
}

func displayName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}
