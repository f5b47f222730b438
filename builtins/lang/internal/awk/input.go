package awk

import (
	"bytes"
	"errors"
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
)

// read returns the next record of r, and sets RT.
func (in *interp) read(r *proc.Input) (string, bool) {
	if len(in.rs) != 1 {
		return in.readToMatch(r)
	}
	line, terminator := r.RawLine(in.rs[0]), ""
	if len(line) == 0 {
		return "", false
	}
	if line[len(line)-1] == in.rs[0] {
		line, terminator = line[:len(line)-1], in.rs
	}
	in.m.Tick()
	*in.rt = str(terminator)
	return in.keep(line), true
}

func (in *interp) readToMatch(r *proc.Input) (string, bool) {
	pattern := in.rs
	if pattern == "" {
		for pattern = "\n\n+"; bytes.HasPrefix(r.Peek(1), []byte("\n")); {
			r.Take(1)
		}
	}
	if anchored := strings.HasPrefix(pattern, "^"); anchored && in.begun == r {
		pattern = "$." + pattern // the start of the file is past, so that can match nothing
	} else if anchored {
		in.begun = r
	}
	separator := splitter{re: in.dynamicRegex(pattern)}
	for want := 1; ; {
		data := r.Peek(want)
		if len(data) == 0 {
			return "", false
		}
		_, end, next := separator.cutAtMatch(view(data), 0)
		if next >= len(data) && len(data) >= want { // the match may be yet to come, or may go on
			want = len(data) + 1 + len(data)/4096*4096
			continue
		}
		if next > len(data) && in.rs == "" {
			end = len(bytes.TrimSuffix(data, []byte("\n")))
		}
		data = r.Take(min(next, len(data)))
		*in.rt = str(in.keep(data[end:]))
		return in.keep(data[:end]), true
	}
}

// nextRecord reads from the files that ARGV names.
func (in *interp) nextRecord() (string, bool) {
	for in.current != nil || in.openNext() {
		if !in.skipFile {
			if text, ok := in.read(in.current); ok {
				in.nr.setNumber(in.scalar(in.nr, "NR").number() + 1)
				in.fnr.setNumber(in.scalar(in.fnr, "FNR").number() + 1)
				return text, true
			}
		}
		finished := in.current
		if in.current, in.skipFile = nil, false; finished.Err != nil {
			in.fatalf("error reading input file `%s': %s", finished.Name, proc.Reason(finished.Err))
		}
		in.closeInput(finished)
		in.runFileSection("ENDFILE", in.endFile)
		in.finishInPlace()
	}
	return "", false
}

func (in *interp) runFileSection(name string, s statement) flow {
	f := in.runSection(name, s)
	if f == flowExit {
		panic(f)
	}
	return f
}

func (in *interp) openNext() bool {
	for in.current == nil {
		name, found := in.nextOperand()
		if !found {
			if in.usedInput {
				return false
			}
			name = "-"
		}
		r, err := in.openInput(name)
		in.usedInput, *in.filename, *in.fnr = true, str(name), number(0)
		if in.setError(err); in.beginFile != nil {
			in.setRecord(input(""))
		}
		if err == nil && found && in.inPlace {
			in.beginInPlace(name)
		}
		switch skip := in.runFileSection("BEGINFILE", in.beginFile) == flowNextFile; {
		case err == nil:
			in.current, in.skipFile = r, skip
		case skip:
		case errors.Is(err, syscall.EISDIR):
			in.warnf("command line argument `%s' is a directory: skipped", name)
		default:
			in.fatalf("cannot open file `%s' for reading: %s", name, proc.Reason(err))
		}
	}
	return true
}

// nextOperand carries out the assignments in ARGV up to the next file.
func (in *interp) nextOperand() (string, bool) {
	for in.nextArg < toInt(in.globals["ARGC"].number()) {
		in.m.Tick()
		arg := in.argv.find(intKey(in.nextArg))
		if in.nextArg++; arg == nil {
			continue
		}
		if name := in.text(*in.scalar(arg, "ARGV")); name != "" && !in.assignArgument(name) {
			*in.globals["ARGIND"] = number(float64(in.nextArg - 1))
			return name, true
		}
	}
	return "", false
}

// openInput gives all readers of standard input one buffer, so that none loses what another read ahead.
func (in *interp) openInput(name string) (r *proc.Input, err error) {
	if name == "-" || name == "/dev/stdin" {
		if in.stdin == nil {
			in.stdin, err = in.p.Input("-")
		}
		return in.stdin, err
	}
	if r, err = in.p.Input(name); err != nil {
		return nil, err
	}
	if info, err := r.File.Stat(); err == nil && info.IsDir() {
		in.closeInput(r)
		return nil, syscall.EISDIR
	}
	return r, nil
}

func (in *interp) closeInput(r *proc.Input) {
	if r != in.stdin {
		_ = r.Close() // a failure to read has been reported
	}
}

func (in *interp) setError(err error) {
	if *in.globals["ERRNO"] = str(""); err != nil {
		*in.globals["ERRNO"] = str(proc.Reason(err))
	}
}

func (in *interp) getline(n *node) func() float64 {
	store := in.setRecord
	if n.args[1] != nil {
		store = in.place(n.args[1]).store
	}
	finish := func(text string, ok bool) float64 {
		if ok {
			store(input(text))
		}
		return bit(ok)
	}
	if n.args[0] == nil {
		return func() float64 {
			if in.section == "BEGINFILE" || in.section == "ENDFILE" {
				in.fatalf("non-redirected `getline' invalid inside `%s' rule", in.section)
			}
			return finish(in.nextRecord())
		}
	}
	name := in.string(n.args[0])
	return func() float64 {
		s, err := in.stream(n.text, name(), false)
		if err != nil {
			in.setError(err)
			return -1
		}
		if s.writer != nil {
			s.writer.Flush()
		}
		return finish(in.read(s.reader))
	}
}
