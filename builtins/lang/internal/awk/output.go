package awk

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/proc"
)

// stdioSize is how much gawk holds back of its standard output. Holding as much puts that output
// in gawk's order with what goes to standard error and what commands print.
const stdioSize = 4096

type streams struct {
	open    map[streamID]*stream
	opened  int
	pending []byte // for standard output

	stdin, current      *proc.Input
	begun               *proc.Input // the last that was read with an RS that starts with ^
	nextArg             int
	usedInput, skipFile bool
	beginFile, endFile  statement

	inPlace bool
	editing string // the file that pending is to replace
}

// A streamID's operator is >, <, | or |&.
type streamID struct {
	name, operator string
	writes         bool
}

// A stream is a redirection. One to standard output has no file.
type stream struct {
	order  int
	file   *proc.File
	writer *proc.Writer // nil if writes are not buffered
	reader *proc.Input
	child  *proc.Proc
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (in *interp) print(n *node) statement {
	items := n.args[1:]
	if len(items) == 0 {
		items = []*node{n.argOrRecord(1)}
	}
	args, render := compileAll(items, in.value), in.printLine
	if n.op == opPrintf {
		render = in.sprintf
	}
	if n.op == opPrintf && len(n.args) == 1 {
		render = func([]func() value) []byte {
			in.fatalf("printf: no arguments")
			return nil
		}
	}
	if n.args[0] == nil {
		return func() flow {
			in.at = n.at
			in.write(render(args))
			return flowOn
		}
	}
	name := in.string(n.args[0])
	return func() flow {
		in.at = n.at
		target := name()
		text := render(args)
		s, err := in.stream(n.text, target, true)
		switch {
		case err != nil:
			in.fatalf("cannot redirect to `%s': %s", target, proc.Reason(err))
		case s.writer != nil:
			s.writer.Put(text)
		case s.file != nil:
			_, _ = s.file.Write(text) // there is nowhere to complain of standard error
		default:
			in.write(text)
		}
		return flowOn
	}
}

func (in *interp) printLine(args []func() value) []byte {
	base := len(in.stack)
	for _, arg := range args {
		in.push(arg())
	}
	b := in.scratch[:0]
	for i, v := range in.stack[base:] {
		if i > 0 {
			b = budget.Append(in.m, b, in.ofs)
		}
		if v.kind == kindNumber {
			b = budget.Append(in.m, b, in.appendNumber(in.digits[:0], v.n, in.ofmt))
		} else {
			b = budget.Append(in.m, b, v.s)
		}
	}
	in.stack, in.scratch = in.stack[:base], budget.Append(in.m, b, in.ors)
	return in.scratch
}

func (in *interp) write(text []byte) {
	if in.editing == "" && len(in.pending)+len(text) > stdioSize {
		in.flushStdout()
		in.p.Stdout.Put(text)
		return
	}
	in.pending = budget.Append(in.m, in.pending, text)
}

func (in *interp) flushStdout() {
	if in.editing == "" {
		in.p.Stdout.Put(in.pending)
		in.pending = in.pending[:0]
	}
}

func (in *interp) flushAll() {
	in.flushStdout()
	in.p.Stdout.Flush()
	for _, id := range in.streamIDs() {
		if w := in.open[id].writer; w != nil {
			w.Flush()
		}
	}
}

// streamIDs lists the open streams, the latest first.
func (in *interp) streamIDs() []streamID {
	in.m.Work(len(in.open))
	return slices.SortedFunc(maps.Keys(in.open), func(a, b streamID) int { return cmp.Compare(in.open[b].order, in.open[a].order) })
}

func (in *interp) stream(operator, name string, writes bool) (s *stream, err error) {
	id := streamID{name, strings.Replace(operator, ">>", ">", 1), writes || operator == "|&"}
	if s := in.open[id]; s != nil {
		if writes && s.child != nil && s.writer == nil {
			in.fatalf("print: attempt to write to closed write end of two-way pipe")
		}
		return s, nil
	}
	if in.sandbox {
		in.fatalf("redirection not allowed in sandbox mode")
	} else if name == "" {
		in.fatalf("expression for `%s' redirection has null string value", operator)
	} else if strings.HasPrefix(name, "/inet") && operator == "|&" {
		in.flushStdout()
		in.p.Unsupported("networking")
	}
	in.opened++
	switch s = (&stream{order: in.opened}); {
	case operator == "<":
		s.reader, err = in.openInput(name)
	case operator[0] == '|':
		in.connect(s, name, id.writes, !writes || operator == "|&")
	case name == "/dev/stderr":
		s.file = in.p.Stderr
	case name != "/dev/stdout" && name != "-":
		flag := os.O_TRUNC
		if operator == ">>" {
			flag = os.O_APPEND
		}
		if s.file, err = in.p.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666); err == nil {
			s.writer = in.p.NewWriter(s.file)
		}
	}
	if err == nil {
		in.m.Reserve(tableSize + len(name))
		in.open[id] = s
	}
	return s, err
}

// shell prepares to run a command line, with the environment that ENVIRON now holds.
func (in *interp) shell(line string) (*proc.Proc, proc.Command) {
	command, err := in.p.FindAt("/bin/sh", []string{"sh", "-c", line})
	if err != nil {
		in.fatalf("cannot run `%s': %s", line, proc.Reason(err))
	}
	child, environ := in.p.Child(), in.globals["ENVIRON"].table()
	child.Env = nil
	for _, k := range in.keys(environ) {
		if v := *environ.find(k); v.kind != kindTable {
			in.alloc(len(k.s) + len(v.s))
			child.Env = append(child.Env, k.text()+"="+in.text(v))
		}
	}
	return child, command
}

func (in *interp) connect(s *stream, line string, feeds, drains bool) {
	if feeds {
		in.flushAll()
	}
	child, command := in.shell(line)
	if feeds {
		r, w := in.p.Pipe()
		in.p.Give(child, 0, r)
		s.file, s.writer = w, in.p.NewWriter(w)
	}
	if drains {
		r, w := in.p.Pipe()
		in.p.Give(child, 1, w)
		s.reader = in.p.NewInput(r, line)
	}
	s.child = child
	child.Start(command)
}

func exitCode(child *proc.Proc, status int) float64 {
	if signal := child.DeathSignal(); signal != 0 {
		return float64(256 + signal)
	}
	return float64(status)
}

func (s *stream) closeOutput() {
	if s.writer != nil {
		_ = s.writer.Close() // a failed write has ended the command
		_ = s.file.Close()
		s.writer = nil
	}
}

func (in *interp) close(id streamID) float64 {
	s := in.open[id]
	delete(in.open, id)
	in.m.Release(tableSize + len(id.name))
	if s.closeOutput(); s.reader != nil {
		in.closeInput(s.reader)
	}
	if s.child == nil {
		return 0
	}
	return exitCode(s.child, in.p.Wait(s.child))
}

func (in *interp) closeAll() {
	if in.editing != "" { // the run failed, so the file stays as it was
		in.editing, in.pending = "", nil
	}
	for _, id := range in.streamIDs() {
		in.close(id)
	}
	if in.stdin != nil {
		_ = in.stdin.Close() // a failure to read has been reported
	}
}

// named returns the latest stream of that name.
func (in *interp) named(name string) (latest streamID, found *stream) {
	for _, id := range [...]streamID{{name, ">", true}, {name, "<", false}, {name, "|", true}, {name, "|", false}, {name, "|&", true}} {
		if s := in.open[id]; s != nil && (found == nil || s.order > found.order) {
			latest, found = id, s
		}
	}
	return latest, found
}

func (in *interp) streamBuiltin(n *node) func() float64 {
	name, end := in.string(n.arg(0, value{})), in.string(n.arg(1, value{}))
	switch n.text {
	case "system":
		return func() float64 {
			line := name()
			if in.flushAll(); in.sandbox {
				in.fatalf("'system' function not allowed in sandbox mode")
			}
			child, command := in.shell(line)
			return exitCode(child, child.Run(command))
		}
	case "fflush":
		return func() float64 {
			target := name()
			if _, s := in.named(target); s == nil && target != "" && target != "/dev/stdout" && target != "/dev/stderr" {
				in.warnf("fflush: `%s' is not an open file, pipe or co-process", target)
				return -1
			}
			in.flushAll()
			return 0
		}
	}
	return func() float64 {
		target, which := name(), end()
		id, s := in.named(target)
		if s == nil {
			in.setError(errors.New("close of redirection that was never opened"))
			return -1
		}
		if in.flushStdout(); id.operator == "|&" && which == "to" {
			s.closeOutput()
			return 0
		}
		return in.close(id)
	}
}

// beginInPlace collects standard output as the new content of a file, as gawk's inplace library does.
func (in *interp) beginInPlace(name string) {
	if in.flushStdout(); name != "-" {
		in.editing = name
	}
}

func (in *interp) finishInPlace() {
	name, content := in.editing, in.pending
	if name == "" {
		return
	}
	in.editing, in.pending = "", content[:0]
	if err := in.replaceFile(name, content); err != nil {
		in.fatalf("inplace::end: cannot replace `%s': %s", name, proc.Reason(err))
	}
}

// replaceFile writes beside the file and then renames, so that a failure loses nothing.
func (in *interp) replaceFile(name string, content []byte) error {
	info, err := in.p.FS.Stat(name)
	if err != nil {
		return err
	} else if !info.IsRegular() {
		return syscall.EINVAL
	}
	temporary := name + ".gawk." + formatInteger(in.p.PID())
	f, err := in.p.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	err = cmp.Or(err, f.Close(), in.p.FS.Chmod(temporary, info.Mode()))
	if suffix := in.text(*in.scalar(in.global("INPLACE_SUFFIX"), "INPLACE_SUFFIX")); err == nil && suffix != "" {
		err = in.p.FS.Rename(name, name+suffix)
	}
	if err == nil {
		err = in.p.FS.Rename(temporary, name)
	}
	if err != nil {
		_ = in.p.FS.Unlink(temporary) // the first failure is the one to report
	}
	return err
}
