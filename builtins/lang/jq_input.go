package lang

import (
	"bytes"
	"io"

	"github.com/vsh/vsh/builtins/lang/internal/jq"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

// jqInputs reads the files as one text.
type jqInputs struct {
	p          *proc.Proc
	e          *jq.Machine
	files      []string
	current    *proc.Input
	name       jq.Value
	decoder    *jq.Decoder // nil for raw input
	lines      int         // read from the current file, for raw input
	linesAhead int         // that the decoder passed in earlier files
	slurp      bool
	done       bool
	failed     bool
	text       []byte
}

func newJQInputs(p *proc.Proc, e *jq.Machine, o *jqOptions) *jqInputs {
	in := &jqInputs{p: p, e: e, files: o.files, slurp: o.has("slurp")}
	if len(in.files) == 0 {
		in.files = []string{"-"}
	}
	if !o.has("raw-input") {
		d := e.Watch(e.NewDecoder(func() []byte { return in.read((*proc.Input).Chunk) }))
		d.Seq, d.StreamErrors, d.Stream = o.has("seq"), o.has("stream-errors"), o.has("stream") || o.has("stream-errors")
		in.decoder = d
	}
	return in
}

func (in *jqInputs) filename() jq.Value { return in.name }

func (in *jqInputs) line() int {
	if in.decoder == nil {
		return in.lines
	}
	return in.decoder.Lines() - in.linesAhead
}

// read returns the next piece of whichever file has more, or nothing.
func (in *jqInputs) read(piece func(*proc.Input) []byte) []byte {
	for {
		if in.current != nil {
			if data := piece(in.current); len(data) > 0 {
				return data
			}
			if err := in.current.Close(); err != nil {
				in.failed = true
				in.p.Notef("error: %s", err)
			}
		}
		if in.current = nil; len(in.files) == 0 {
			return nil
		}
		in.open(in.files[0])
		in.files = in.files[1:]
	}
}

func (in *jqInputs) open(name string) {
	if in.name, in.lines = in.e.String([]byte(name)), 0; name == "-" {
		in.name = "<stdin>"
	}
	if in.decoder != nil {
		in.linesAhead = in.decoder.Newlines()
	}
	r, err := in.p.Input(name)
	if err != nil {
		in.failed = true
		in.p.Notef("error: Could not open file %s: %s", name, err)
		return
	}
	in.current = r
}

func (in *jqInputs) next() (jq.Value, error) {
	switch {
	case in.done:
		return nil, io.EOF
	case in.decoder == nil:
		return in.nextText()
	case in.slurp:
		in.done = true
		return in.e.Slurp(in.decoder.Next)
	}
	return in.decoder.Next()
}

// nextText returns a line, or with --slurp all of them.
func (in *jqInputs) nextText() (jq.Value, error) {
	for in.text = in.text[:0]; ; {
		line := in.read(func(r *proc.Input) []byte { return r.RawLine('\n') })
		if in.done = len(line) == 0; in.done && len(in.text) == 0 && !in.slurp {
			return nil, io.EOF
		} else if in.done {
			return in.e.String(in.text), nil
		}
		in.text = budget.Append(in.p.Meter, in.text, line)
		if text, ended := bytes.CutSuffix(in.text, []byte("\n")); ended {
			if in.lines++; !in.slurp {
				return in.e.String(text), nil
			}
		}
	}
}
