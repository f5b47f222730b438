package jq

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Style says how JSON is written. The zero Style is compact.
type Style struct {
	Indent   string // one level; empty for a single line
	SortKeys bool
	ASCII    bool
	Colors   *Palette
}

// A Palette holds the escape sequences for null, false, true, numbers, strings, arrays, objects and keys.
type Palette [8]string

const colorReset = "\x1b[0m"

// NewPalette returns the default colours, changed by a setting in the form of JQ_COLORS.
// If that is malformed it returns the defaults and false.
func NewPalette(setting string) (*Palette, bool) {
	p := Palette{"0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34"}
	defaults, ok := p, true
	for i := 0; i < len(p) && setting != "" && ok; i++ {
		p[i], setting, _ = strings.Cut(setting, ":")
		if ok = len(p[i]) <= 12 && strings.Trim(p[i], "0123456789;") == ""; !ok {
			p = defaults
		}
	}
	for i, color := range p {
		p[i] = "\x1b[" + color + "m"
	}
	return &p, ok
}

const (
	maxPrintDepth = 256
	flushSize     = 32 << 10
)

// An encoder writes JSON to its buffer, and hands that to flush when it is full.
type encoder struct {
	Style
	e     *Machine
	b     []byte
	limit int
	flush func([]byte) bool // reports whether more is wanted
	done  bool
}

// Encode passes the JSON text of v to write, in pieces that it must not keep.
func (e *Machine) Encode(v Value, style Style, write func([]byte) bool) {
	e.encode(v, style, flushSize, write)
}

func (e *Machine) encode(v Value, style Style, limit int, write func([]byte) bool) {
	w := encoder{Style: style, e: e, b: e.scratch[:0], limit: limit, flush: write}
	w.value(v, 0)
	if !w.done {
		write(w.b)
	}
	e.scratch = w.b
}

// toJSON returns the compact text of v.
func (e *Machine) toJSON(v Value) Value {
	b := buffer{e: e}
	b.addJSON(v)
	return b.value()
}

func (b *buffer) addJSON(v Value) {
	b.e.encode(v, Style{}, flushSize, func(piece []byte) bool {
		b.grow(len(piece))
		b.b = append(b.b, piece...)
		return true
	})
}

// addText adds a string as it is, and anything else as JSON.
func (b *buffer) addText(v Value) {
	if s, ok := v.(string); ok {
		b.add(s)
	} else {
		b.addJSON(v)
	}
}

func (e *Machine) toString(v Value) Value {
	if _, ok := v.(string); ok {
		return v
	}
	return e.toJSON(v)
}

// abbreviate returns the text of v, cut to width bytes with an ellipsis.
func (e *Machine) abbreviate(v Value, width int) string {
	var text []byte
	e.encode(v, Style{}, width, func(piece []byte) bool {
		text = append(text, piece[:min(len(piece), width+1)]...)
		return len(text) <= width
	})
	if len(text) > width {
		text = append(text[:width-3], "..."...)
	}
	return e.String(text).(string)
}

func (w *encoder) spill() {
	if len(w.b) >= w.limit {
		w.e.m.Scan(len(w.b))
		w.done = w.done || !w.flush(w.b)
		w.b = w.b[:0]
	}
}

func (w *encoder) color(i kind) {
	if w.Colors != nil {
		w.b = append(w.b, w.Colors[i]...)
	}
}

func (w *encoder) reset() {
	if w.Colors != nil {
		w.b = append(w.b, colorReset...)
	}
}

func (w *encoder) newline(depth int) {
	if w.Indent != "" {
		w.b = append(w.b, '\n')
		for range depth {
			w.b = append(w.b, w.Indent...)
		}
	}
}

func (w *encoder) value(v Value, depth int) {
	w.e.m.Tick()
	w.spill()
	if w.Colors != nil {
		w.color(kindOf(v))
	}
	if depth > maxPrintDepth {
		w.b = append(w.b, "<skipped: too deep>"...)
		w.reset()
		return
	}
	switch v := v.(type) {
	case nil:
		w.b = append(w.b, "null"...)
	case bool:
		if v {
			w.b = append(w.b, "true"...)
		} else {
			w.b = append(w.b, "false"...)
		}
	case float64:
		if v != v {
			w.value(nil, depth)
		} else {
			w.b = appendFloat(w.b, v)
		}
	case *decimal:
		w.e.m.Fit(len(v.digits))
		w.b = v.appendTo(w.b)
	case string:
		w.quoted(v)
	case *array:
		w.array(v.items, depth)
	case *object:
		w.object(v, depth)
	}
	w.reset()
}

func (w *encoder) array(items []Value, depth int) {
	w.b = append(w.b, '[')
	for i := 0; i < len(items) && !w.done; i++ {
		if i > 0 {
			w.b = append(w.b, ',')
		}
		w.newline(depth + 1)
		w.value(items[i], depth+1)
		w.color(kindArray)
	}
	if len(items) > 0 {
		w.newline(depth)
		w.color(kindArray)
	}
	w.b = append(w.b, ']')
}

func (w *encoder) object(o *object, depth int) {
	entries := o.list()
	if w.SortKeys {
		entries = w.e.sortedEntries(o)
	}
	w.b = append(w.b, '{')
	for i := 0; i < len(entries) && !w.done; i++ {
		if i > 0 {
			w.b = append(w.b, ',')
		}
		w.newline(depth + 1)
		w.reset()
		w.color(kindObject + 1)
		w.quoted(entries[i].key)
		w.reset()
		w.color(kindObject)
		w.b = append(w.b, ':')
		if w.Indent != "" {
			w.b = append(w.b, ' ')
		}
		w.reset()
		w.value(entries[i].value, depth+1)
		w.color(kindObject)
	}
	if len(entries) > 0 {
		w.newline(depth)
		w.color(kindObject)
	}
	w.b = append(w.b, '}')
}

func (w *encoder) quoted(s string) {
	w.b = append(w.b, '"')
	for s != "" && !w.done {
		n, end := 0, min(len(s), flushSize)
		for n < end && s[n] >= ' ' && s[n] != '"' && s[n] != '\\' && (s[n] < 0x7f || s[n] > 0x7f && !w.ASCII) {
			n++
		}
		w.b, s = append(w.b, s[:n]...), s[n:]
		if n < end {
			r, size := utf8.DecodeRuneInString(s)
			w.escape(r)
			s = s[size:]
		}
		w.spill()
	}
	w.b = append(w.b, '"')
}

func (w *encoder) escape(r rune) {
	const hex = "0123456789abcdef"
	if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
		w.b = append(w.b, '\\', `"\bfnrt`[i])
	} else if r > 0xffff {
		high, low := utf16.EncodeRune(r)
		w.escape(high)
		w.escape(low)
	} else {
		w.b = append(w.b, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
	}
}
