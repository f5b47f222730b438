package find

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// action parses one, or returns nil.
func (f *finder) action(word string) (t test) {
	switch word {
	case "-prune":
		return func(*proc.Node) bool { f.pruned = true; return true }
	case "-quit":
		return func(*proc.Node) bool { f.quit = true; return true }
	case "-print", "-print0", "-printf", "-ls":
		t = f.printer(word[1:], f.p.Stdout)
	case "-fprint", "-fprint0", "-fprintf", "-fls":
		w := f.output(f.argument())
		show := f.printer(word[2:], w)
		t = func(n *proc.Node) bool { show(n); w.Flush(); return true }
	case "-delete":
		t, f.depthFirst = f.delete, true
	case "-exec", "-execdir", "-ok", "-okdir":
		t = f.exec(word)
	}
	f.hasAction = f.hasAction || t != nil
	return t
}

func (f *finder) printer(name string, w *proc.Writer) test {
	switch name {
	case "print":
		return f.printName(w, '\n')
	case "print0":
		return f.printName(w, 0)
	case "printf":
		return f.printFormat(w, f.argument())
	}
	return f.printLong(w)
}

func (f *finder) printName(w *proc.Writer, end byte) test {
	return func(n *proc.Node) bool {
		w.Print(n.Path)
		w.Byte(end)
		return true
	}
}

func (f *finder) output(name string) *proc.Writer {
	switch {
	case name == "/dev/stdout":
		return f.p.Stdout
	case name == "/dev/stderr":
		return f.p.NewWriter(f.p.Stderr)
	case f.outputs[f.p.FS.Abs(name)] == nil:
		file, err := f.p.Create(name)
		if err != nil {
			f.p.Fatalf("%s: %v", quote.Curly(name), err)
		}
		f.outputs[f.p.FS.Abs(name)] = f.p.NewWriter(file)
	}
	return f.outputs[f.p.FS.Abs(name)]
}

func (f *finder) delete(n *proc.Node) bool {
	if n.Path == "." {
		return true
	}
	remove := f.p.FS.Unlink
	if info, err := f.p.FS.Lstat(n.Path); err == nil && info.IsDir() {
		remove = f.p.FS.Rmdir
	}
	err := remove(n.Path)
	if err != nil && (!f.ignoreRaces || !errors.Is(err, fs.ErrNotExist)) {
		f.p.Warnf("cannot delete %s: %v", quote.Curly(n.Path), err)
	}
	return err == nil
}

// maxCommandLine is how many bytes of arguments GNU's tools give a command.
const maxCommandLine = 128 << 10

// A batch is a command that gathers names until they fill a command line.
type batch struct {
	f              *finder
	command, names []string
	dir            string
	size           int
}

func (b *batch) add(dir, name string) {
	if dir != b.dir || b.size+len(name) >= maxCommandLine {
		b.flush()
	}
	if b.names == nil {
		b.dir, b.size = dir, len(strings.Join(b.command, " "))+1
	}
	b.f.p.Meter.Reserve(len(name) + 32)
	b.names, b.size = append(b.names, name), b.size+len(name)+1
}

func (b *batch) flush() {
	if b.names != nil && !b.f.run(b.dir, slices.Concat(b.command, b.names)) {
		b.f.p.Status = 1
	}
	for _, name := range b.names {
		b.f.p.Meter.Release(len(name) + 32)
	}
	b.names = nil
}

func (f *finder) exec(word string) test {
	asks, end := strings.HasPrefix(word, "-ok"), 0
	for ; end < len(f.args) && f.args[end] != ";"; end++ {
		if !asks && f.args[end] == "+" && end > 0 && strings.Contains(f.args[end-1], "{}") {
			break
		}
	}
	if end == len(f.args) {
		f.p.Fatalf("missing argument to `%s'", word)
	} else if end == 0 {
		f.invalid(";")
	}
	command, gathers := f.args[:end], f.args[end] == "+"
	f.args = f.args[end+1:]
	place := func(n *proc.Node) (dir, name string) {
		if !strings.HasSuffix(word, "dir") || n.Name == "/" {
			return "", n.Path
		}
		return cmp.Or(folder(n), "/"), "./" + n.Name
	}
	if gathers {
		b := f.newBatch(command)
		return func(n *proc.Node) bool { b.add(place(n)); return true }
	}
	return func(n *proc.Node) bool {
		dir, name := place(n)
		args, size := make([]string, len(command)), 0
		for i, arg := range command {
			size += budget.Times(strings.Count(arg, "{}"), len(name))
			f.p.Meter.Fit(size)
			args[i] = strings.ReplaceAll(arg, "{}", name)
		}
		return (!asks || f.confirm(command[0], n.Path)) && f.run(dir, args)
	}
}

func (f *finder) newBatch(command []string) *batch {
	last := len(command) - 1
	if slices.ContainsFunc(command[:last], func(arg string) bool { return strings.Contains(arg, "{}") }) {
		f.p.Fatalf("Only one instance of {} is supported with %s ... +", f.last)
	} else if command[last] != "{}" {
		f.p.Fatalf("In %s the ‘{}’ must appear by itself, but you specified %s", quote.Curly(f.last+" ... {} +"), quote.Curly(command[last]))
	}
	f.batches = append(f.batches, &batch{f: f, command: command[:last]})
	return f.batches[len(f.batches)-1]
}

func (f *finder) confirm(command, path string) bool {
	_, _ = f.p.Stderr.WriteString("< " + command + " ... " + path + " > ? ")
	if f.answers == nil {
		f.answers = f.p.NewInput(f.p.Stdin, "-")
	}
	answer, _ := f.answers.Line('\n')
	return len(answer) > 0 && answer[0]|0x20 == 'y'
}

// run reports whether a command succeeded.
func (f *finder) run(dir string, args []string) bool {
	child := f.p.Child()
	status := child.Run(func(p *proc.Proc) error {
		if dir != "" {
			if err := p.FS.Chdir(dir); err != nil {
				return err
			}
		}
		return p.Exec(args)
	})
	if sig := child.DeathSignal(); sig != 0 {
		f.p.Notef("%s terminated by signal %d", quote.Curly(args[0]), sig)
	}
	return status == 0
}
