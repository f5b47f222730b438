package jq

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"
)

const (
	maxParseDepth   = 256
	recordSeparator = 0x1e
	byteOrderMark   = "\xef\xbb\xbf"
)

// A Decoder reads a sequence of JSON texts.
type Decoder struct {
	Stream       bool // give [path, leaf] and [path] events in place of whole values
	StreamErrors bool // give a syntax error as a last event
	Seq          bool // texts follow record separators, and a bad one is skipped

	e         *Machine
	read      func() []byte
	buf       []byte
	pos       int
	offset    int // of buf in the input
	line      int // newlines before pos
	lineStart int
	started   bool
	ended     bool
	skipping  bool // up to the next record separator

	levels  []level
	items   []entry // the members of every open container
	last    Value   // a value that awaits the punctuation after it
	hasLast bool
	closed  bool    // last is a container whose events have been given
	events  []Value // ready to be returned
	token   buffer
	recent  *[512]Value // short strings
}

// A level is an open array or object.
type level struct {
	isObject bool
	hasKey   bool
	key      string
	start    int // in items
	count    int
}

// NewDecoder returns a decoder of the pieces that read returns, up to an empty one.
func (e *Machine) NewDecoder(read func() []byte) *Decoder {
	return &Decoder{e: e, read: read, token: buffer{e: e}}
}

func (e *Machine) decoderOf(text []byte) *Decoder {
	return e.NewDecoder(func() []byte {
		piece := text
		text = nil
		return piece
	})
}

// Parse reads a text that holds one JSON value.
func (e *Machine) Parse(text string) (Value, error) {
	d := e.decoderOf(unsafe.Slice(unsafe.StringData(text), len(text)))
	v, err := d.next()
	if errors.Is(err, io.EOF) {
		err = errors.New("Expected JSON value") //nolint:staticcheck // jq's wording
	} else if err == nil {
		if _, err = d.next(); err == io.EOF {
			return v, nil
		} else if err == nil {
			err = errors.New("Unexpected extra JSON values") //nolint:staticcheck // jq's wording
		}
	}
	return nil, e.errorf("%s (while parsing '%s')", err.Error(), text)
}

// ParseAll returns an array of all the JSON values in text.
func (e *Machine) ParseAll(text []byte) (Value, error) { return e.Slurp(e.decoderOf(text).Next) }

// Slurp returns an array of what next gives before io.EOF.
func (e *Machine) Slurp(next func() (Value, error)) (Value, error) {
	all := e.newArray(0)
	defer e.drop(e.hold(all))
	for {
		v, err := next()
		if err == io.EOF {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		e.push(all, v)
	}
}

// Lines returns the number of lines that have been read, counting the current one if its end is in sight.
func (d *Decoder) Lines() int {
	if d.offset+d.pos > d.lineStart && bytes.IndexByte(d.buf[d.pos:min(len(d.buf), d.pos+4095)], '\n') >= 0 {
		return d.line + 1
	}
	return d.line
}

// Newlines returns the number of newlines that have been passed.
func (d *Decoder) Newlines() int { return d.line }

func (d *Decoder) count(c *census) {
	c.Bytes += cap(d.items)*entrySize + cap(d.token.b)
	c.add(d.last)
	for _, item := range d.items {
		c.Add(item.key)
		c.add(item.value)
	}
}

// Next returns the next value, or io.EOF. After a syntax error there are no more, unless Seq is set.
func (d *Decoder) Next() (Value, error) {
	d.e.fresh = 0
	return d.next()
}

func (d *Decoder) next() (Value, error) {
	for len(d.events) == 0 {
		if !d.started {
			d.begin()
		}
		if d.ended && len(d.levels) == 0 {
			return nil, io.EOF
		}
		if problem := d.scan(); problem != "" {
			return d.fail(problem)
		}
	}
	v := d.events[0]
	if d.events[0] = nil; len(d.events) == 1 {
		d.events = d.events[:0]
	} else {
		d.events = slices.Delete(d.events, 0, 1)
	}
	return v, nil
}

func (d *Decoder) begin() {
	d.started, d.skipping = true, d.Seq
	if d.fill() && bytes.HasPrefix(d.buf, []byte(byteOrderMark)) {
		d.pos, d.lineStart = len(byteOrderMark), len(byteOrderMark)
	}
}

func (d *Decoder) fail(problem string) (Value, error) {
	resync := d.Seq && !d.ended && (d.pos == 0 || d.buf[d.pos-1] != recordSeparator)
	if d.ended {
		problem += " at EOF"
	}
	problem += fmt.Sprintf(" at line %d, column %d", d.line+1, d.offset+d.pos-d.lineStart)
	if resync {
		problem += " (need RS to resync)"
	}
	path := d.path()
	d.levels, d.items, d.hasLast, d.skipping = nil, nil, false, resync
	d.ended = d.ended || !d.Seq
	if d.StreamErrors {
		return d.e.arrayOf(problem, path), nil
	}
	return nil, errors.New(problem)
}

// fill reports whether there is a byte at pos, reading more if need be.
func (d *Decoder) fill() bool {
	if d.pos == len(d.buf) && !d.ended {
		d.offset += len(d.buf)
		d.buf, d.pos = d.read(), 0
		d.ended = len(d.buf) == 0
		d.e.m.Scan(len(d.buf))
	}
	return !d.ended
}

// advance passes over one byte.
func (d *Decoder) advance() {
	if d.pos++; d.buf[d.pos-1] == '\n' {
		d.line++
		d.lineStart = d.offset + d.pos
	}
}

// scan reads until there is an event, and returns what is wrong with the text, if anything.
func (d *Decoder) scan() (problem string) {
	for len(d.events) == 0 && problem == "" {
		if d.pos == len(d.buf) && !d.fill() {
			if d.skipping {
				return "Unfinished abandoned text"
			} else if len(d.levels) > 0 {
				return "Unfinished JSON term"
			}
			return ""
		}
		d.e.m.Tick()
		c := d.buf[d.pos]
		if d.Seq && (d.skipping || c == recordSeparator) {
			d.advance()
			if d.skipping = c != recordSeparator; len(d.levels) > 0 {
				return "Truncated value"
			}
			continue
		}
		switch c {
		case ' ', '\t', '\r', '\n':
			d.advance()
			for d.pos < len(d.buf) && d.buf[d.pos] == ' ' {
				d.pos++
			}
		case '"':
			d.pos++
			problem = d.scanString()
		case '[', '{':
			d.pos++
			problem = d.open(c)
		case ']', '}':
			d.pos++
			problem = d.close(c)
		case ':':
			d.pos++
			problem = d.colon()
		case ',':
			d.pos++
			problem = d.comma()
		default:
			problem = d.scanLiteral()
		}
	}
	return problem
}

const (
	missingSeparator = "Expected separator between values"
	missingPair      = "Objects must consist of key:value pairs"
)

func (d *Decoder) found(v Value) string {
	switch {
	case d.hasLast:
		return missingSeparator
	case len(d.levels) > 0:
		d.last, d.hasLast = v, true
	case !d.Stream:
		d.events = append(d.events, v)
	case !d.closed:
		d.events = append(d.events, d.e.arrayOf(d.path(), v))
	default:
		d.closed = false
	}
	return ""
}

func (d *Decoder) path() Value {
	path := d.e.newArray(len(d.levels))
	for _, l := range d.levels {
		switch {
		case !l.isObject:
			path.items = append(path.items, float64(l.count))
		case l.hasKey:
			path.items = append(path.items, l.key)
		default:
			path.items = append(path.items, nil)
		}
	}
	return path
}

func (d *Decoder) top() *level {
	if len(d.levels) == 0 {
		return nil
	}
	return &d.levels[len(d.levels)-1]
}

func (d *Decoder) open(c byte) string {
	switch top := d.top(); {
	case len(d.levels) >= maxParseDepth && !d.Stream:
		return "Exceeds depth limit for parsing"
	case d.hasLast:
		return missingSeparator
	case d.Stream && top != nil && top.isObject && !top.hasKey:
		if top.count == 0 {
			return fmt.Sprintf("Expected string key after '{', not '%c'", c)
		}
		return fmt.Sprintf("Expected string key after ',' in object, not '%c'", c)
	}
	if len(d.levels) == cap(d.levels) {
		d.e.m.Reserve(max(0, len(d.levels)-maxParseDepth) * objectSize)
	}
	d.levels = append(d.levels, level{isObject: c == '{', start: len(d.items)})
	return ""
}

func (d *Decoder) colon() string {
	top := d.top()
	key, isString := d.last.(string)
	switch {
	case !d.hasLast:
		return "Expected string key before ':'"
	case !top.isObject || top.hasKey:
		return "':' not as part of an object"
	case !isString:
		return "Object keys must be strings"
	}
	top.key, top.hasKey, d.hasLast = key, true, false
	return ""
}

func (d *Decoder) comma() string {
	top := d.top()
	switch {
	case !d.hasLast:
		return "Expected value before ','"
	case top.isObject && !top.hasKey:
		return missingPair
	}
	d.addMember(top)
	top.count++
	top.hasKey = false
	return ""
}

func (d *Decoder) addMember(top *level) {
	switch {
	case !d.Stream:
		if len(d.items) == cap(d.items) {
			room := max(8, grown(len(d.items), 1))
			d.e.fresh = max(0, d.e.fresh-cap(d.items)*entrySize)
			d.e.alloc(room * entrySize)
			d.items = append(make([]entry, 0, room), d.items...)
		}
		d.items = append(d.items, entry{top.key, d.last})
	case !d.closed:
		d.events = append(d.events, d.e.arrayOf(d.path(), d.last))
	}
	d.last, d.hasLast, d.closed = nil, false, false
}

func (d *Decoder) close(c byte) string {
	top := d.top()
	switch {
	case top == nil && d.Stream:
		return fmt.Sprintf("Unmatched '%c' at the top-level", c)
	case top != nil && c == '}' && d.hasLast && !top.hasKey:
		return missingPair
	case top == nil || top.isObject != (c == '}') || top.hasKey && !d.hasLast:
		return fmt.Sprintf("Unmatched '%c'", c)
	case d.hasLast:
		d.addMember(top)
		if d.Stream {
			d.events, d.closed = append(d.events, d.e.arrayOf(d.path())), true
		}
	case top.count > 0 && c == ']':
		return "Expected another array element"
	case top.count > 0:
		return "Expected another key-value pair"
	}
	members := d.items[top.start:]
	d.items, d.levels = d.items[:top.start], d.levels[:len(d.levels)-1]
	v := d.container(top.isObject, members)
	clear(members)
	return d.found(v)
}

func (d *Decoder) container(isObject bool, members []entry) Value {
	if isObject {
		o := d.e.newObject(len(members))
		for _, member := range members {
			d.e.put(o, member.key, member.value)
		}
		o.state = shared
		return o
	}
	a := d.e.newArray(len(members))
	for _, member := range members {
		a.items = append(a.items, member.value)
	}
	a.state = shared
	return a
}
