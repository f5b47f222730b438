package lang

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/vsh/vsh/builtins/lang/internal/jq"
	"github.com/vsh/vsh/proc"
)

// The exit statuses of jq.
const (
	jqFalse        = 1
	jqSystemError  = 2
	jqCompileError = 3
	jqNoOutput     = 4
	jqFailure      = 5
)

type jqRun struct {
	*jqOptions
	p      *proc.Proc
	e      *jq.Machine
	inputs *jqInputs
	out    *proc.Writer // unlike p.Stdout, it is not flushed before a message; nor is jq's
	last   int          // the status that -e gives for the latest output
}

func jqCommand(p *proc.Proc) error {
	p.FailStatus = jqSystemError
	e := jq.New(p.Meter)
	o := parseJQOptions(p, e)
	if o.has("version") {
		p.Stdout.Println("jq-1.7.1")
		return nil
	}
	r := &jqRun{jqOptions: o, p: p, e: e, inputs: newJQInputs(p, e, o), last: jqNoOutput}
	e.Host = jq.Host{Input: r.inputs.next, Filename: r.inputs.filename, Line: r.inputs.line, Now: p.Now, ReadFile: p.ReadFile,
		Stderr: r.printError, Env: p.Env, Zone: p.Getenv("TZ"), SearchPath: o.libraries, Origin: "."}
	if len(o.libraries) == 0 {
		e.SearchPath = []string{"~/.jq", "$ORIGIN/../lib/jq", "$ORIGIN/../lib"}
	}
	if o.has("from-file") {
		text, err := p.ReadFile(o.filter)
		if err != nil {
			p.Fatalf("Could not open %s: %s", o.filter, err)
		}
		o.filter, e.Origin = text, path.Dir(o.filter)
	}
	program, err := e.Compile(o.filter, o.variables())
	if err != nil {
		r.printError([]byte(err.Error() + "\n"))
		return proc.Exit(jqCompileError)
	}
	r.out = p.NewWriter(p.Descriptor(1))
	if p.Status = r.runAll(program); r.inputs.failed {
		p.Status = jqSystemError
	}
	return r.out.Close()
}

func (r *jqRun) printError(text []byte) {
	_, _ = r.p.Stderr.Write(text) // there is nowhere to complain of standard error
}

func (r *jqRun) runAll(program *jq.Program) (status int) {
	emit := r.emitter()
	for once := r.has("null-input"); ; {
		var input jq.Value
		var err error
		if !once {
			input, err = r.inputs.next()
		}
		switch {
		case errors.Is(err, io.EOF):
			return r.finalStatus(status)
		case err != nil && r.has("seq"):
			r.p.Notef("ignoring parse error: %v", err)
			continue
		case err != nil:
			r.p.Notef("parse error: %v", err)
			return jqFailure
		}
		if status, err = 0, program.Run(input, emit); err != nil {
			if halt, ok := errors.AsType[*jq.Halt](err); ok {
				return r.halt(halt)
			}
			status = r.report(err)
		}
		if once {
			return r.finalStatus(status)
		}
	}
}

func (r *jqRun) finalStatus(status int) int {
	if status == 0 && r.has("exit-status") {
		return r.last
	}
	return status
}

func (r *jqRun) toJSON(v jq.Value) (text []byte) {
	r.e.Encode(v, jq.Style{}, func(piece []byte) bool {
		r.p.Meter.Fit(2 * (len(text) + len(piece)))
		text = append(text, piece...)
		return true
	})
	return text
}

func (r *jqRun) halt(h *jq.Halt) int {
	if s, ok := h.Message.(string); ok {
		r.printError([]byte(s))
	} else if h.HasMessage && h.Message != nil {
		r.printError(append(r.toJSON(h.Message), '\n'))
	}
	return h.Status & 0xff
}

func (r *jqRun) report(err error) int {
	place := "<unknown>"
	if name := r.inputs.filename(); name != nil {
		place = fmt.Sprintf("%s:%d", name, r.inputs.line())
	}
	if raised, ok := errors.AsType[*jq.Error](err); ok {
		if _, isString := raised.Value.(string); !isString {
			r.p.Notef("error (at %s) (not a string): %s", place, r.toJSON(raised.Value))
			return jqFailure
		}
	}
	r.p.Notef("error (at %s): %s", place, err.Error())
	return jqFailure
}

func (r *jqRun) emitter() func(jq.Value) error {
	style := jq.Style{Indent: r.indent, SortKeys: r.has("sort-keys"), ASCII: r.has("ascii-output")}
	if r.has("color-output") && !r.has("monochrome-output") {
		var valid bool
		if style.Colors, valid = jq.NewPalette(r.p.Getenv("JQ_COLORS")); !valid {
			r.printError([]byte("Failed to set $JQ_COLORS\n"))
		}
	}
	out, prefix, end, unbuffered := r.out, "", "\n", r.has("unbuffered")
	if r.has("raw-output0") {
		end = "\x00"
	} else if r.has("join-output") {
		end = ""
	}
	if r.has("seq") {
		prefix = "\x1e"
	}
	raw := (r.has("raw-output") || end != "\n") && !style.ASCII
	write := func(piece []byte) bool {
		out.Put(piece)
		return true
	}
	return func(v jq.Value) error {
		if s, ok := v.(string); !ok || !raw {
			out.Print(prefix)
			r.e.Encode(v, style, write)
		} else if end == "\x00" && strings.Contains(s, end) {
			return &jq.Error{Value: "Cannot dump a string containing NUL with --raw-output0 option"}
		} else {
			out.Print(s)
		}
		if r.last = 0; !jq.Truthy(v) {
			r.last = jqFalse
		}
		if out.Print(end); unbuffered {
			out.Flush()
		}
		return nil
	}
}
