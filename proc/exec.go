package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

// A Loader runs executable files of one format, such as WASI modules.
type Loader interface {
	// Load returns nil if the file that starts with head is not of its format.
	Load(path string, head []byte) Command
}

// An ExecError says why a command could not start.
type ExecError struct {
	Name string
	Err  error
}

func (e *ExecError) Error() string {
	if errors.Is(e.Err, syscall.EISDIR) { // only the shell looks closely enough to say so
		return quote.Curly(e.Name) + ": " + Reason(syscall.EACCES)
	}
	return quote.Curly(e.Name) + ": " + Reason(e.Err)
}

func (e *ExecError) Unwrap() error { return e.Err }

// Status returns 127 if the command was not found, and otherwise 126.
func (e *ExecError) Status() int {
	if errors.Is(e.Err, syscall.ENOENT) {
		return 127
	}
	return 126
}

// DefaultPath is where commands are looked for if PATH is not set.
const DefaultPath = "/usr/bin:/bin"

// builtinAt returns the name of the command whose stub is at path. Stubs cannot change,
// so they need not be read.
func (p *Proc) builtinAt(path string) (string, bool) {
	name, ok := strings.CutPrefix(strings.TrimPrefix(path, "/usr"), "/bin/")
	return name, ok && p.machine.Command(name) != nil
}

// LookPath finds a command in the folders of a PATH. Failing an executable file it returns
// the first other file of that name, with EACCES.
func (p *Proc) LookPath(name, folders string) (path string, err error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	err = syscall.ENOENT
	for dir := range strings.SplitSeq(folders, ":") {
		if dir == "" {
			dir = "."
		}
		candidate := strings.TrimSuffix(dir, "/") + "/" + name
		if _, ok := p.builtinAt(candidate); ok {
			return candidate, nil
		}
		p.meter.Scan(640 + len(candidate))
		if p.isVenvPython(candidate) {
			return candidate, nil
		}
		if info, statErr := p.FS.Stat(candidate); statErr != nil || info.IsDir() {
			continue
		} else if info.Mode()&vfs.Executable != 0 {
			return candidate, nil
		}
		if path == "" {
			path, err = candidate, syscall.EACCES
		}
	}
	return path, err
}

// Find looks up args[0] in p's PATH, and returns a command that runs it with those arguments.
// An error is an *ExecError.
func (p *Proc) Find(args []string) (Command, error) {
	folders, ok := p.LookupEnv("PATH")
	if !ok {
		folders = DefaultPath
	}
	path, err := p.LookPath(args[0], folders)
	if err != nil {
		if err == syscall.ENOENT {
			p.ReportUnsupported(args[0])
		}
		return nil, &ExecError{args[0], err}
	}
	return p.FindAt(path, args)
}

// Exec replaces the running command by another, found as Find does.
func (p *Proc) Exec(args []string) error {
	command, err := p.Find(args)
	if err != nil {
		return err
	}
	p.meter.Enter()
	return command(p)
}

// maxInterpreters bounds a chain of scripts that each name the next after #!.
const maxInterpreters = 4

// FindAt is Find for the file at path. Every program starts through the command that it returns.
func (p *Proc) FindAt(path string, args []string) (Command, error) {
	name, command, args, err := p.load(path, args, 0)
	if err != nil {
		return nil, &ExecError{path, err}
	}
	return func(p *Proc) error {
		m := p.machine
		p.Args, p.Status, p.FailStatus, p.cleanup = args, 0, 1, nil
		p.Unsealed = nil
		p.caught.Store(0)
		m.mu.Lock()
		p.title = args
		m.mu.Unlock()
		p.Permit(name, args)
		p.fitArguments()
		if m.IsForeign(name) {
			return p.runForeign(command)
		}
		return command(p)
	}, nil
}

// fitArguments checks that there is room to quote or take apart each argument, which commands do
// without asking. Linux refuses one of more than 128 KiB, so no honest script comes near this.
func (p *Proc) fitArguments() {
	const longestOnLinux, growth = 128 << 10, 16
	for _, arg := range p.Args {
		if len(arg) > longestOnLinux {
			p.meter.Fit(budget.Times(len(arg), growth))
		}
	}
}

// Permit asks the shell's policy about a command by its real name. A refusal ends the run.
func (p *Proc) Permit(name string, args []string) {
	if observe := p.machine.Observe; observe != nil {
		observe(name, args)
	}
	if gate := p.machine.Gate; gate != nil {
		if err := gate(p, p.session.Approved, name, args); err != nil {
			p.abort(err)
			p.check()
		}
	}
}

func (p *Proc) load(path string, args []string, depth int) (name string, _ Command, _ []string, err error) {
	name, ok := p.builtinAt(path)
	if ok {
		return name, p.machine.Command(name), args, nil
	}
	if p.isVenvPython(path) {
		return venvPython, p.machine.Command(venvPython), append([]string{p.FS.Abs(path)}, args[1:]...), nil
	}
	head, err := p.readHead(path)
	if err != nil {
		return "", nil, nil, err
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if name, ok := strings.CutPrefix(string(line), overlay.StubPrefix); ok && p.machine.Command(name) != nil {
		return name, p.machine.Command(name), args, nil
	}
	for _, loader := range p.machine.Loaders {
		if command := loader.Load(path, head); command != nil {
			return path, command, args, nil
		}
	}
	interpreter, hasInterpreter := strings.CutPrefix(string(line), "#!")
	interpreter = strings.Trim(interpreter, " \t")
	switch {
	case depth == maxInterpreters:
		return "", nil, nil, syscall.ELOOP
	case bytes.HasPrefix(head, []byte("\x00asm")):
		return "", nil, nil, errors.New("cannot execute binary file: this shell has no WASI runtime")
	case !hasInterpreter && bytes.IndexByte(line, 0) >= 0, bytes.HasPrefix(head, []byte("\x7fELF")):
		return "", nil, nil, errors.New("cannot execute binary file: Exec format error")
	case !hasInterpreter || interpreter == "":
		interpreter = "/usr/bin/bash"
	}
	prefix := []string{interpreter}
	if i := strings.IndexAny(interpreter, " \t"); i >= 0 {
		prefix = []string{interpreter[:i], strings.TrimLeft(interpreter[i:], " \t")}
	}
	name, command, args, err := p.load(prefix[0], append(append(prefix, path), args[1:]...), depth+1)
	if errors.Is(err, syscall.ENOENT) {
		p.ReportUnsupported(prefix[0])
		err = missingInterpreter(prefix[0])
	}
	return name, command, args, err
}

func (p *Proc) readHead(path string) ([]byte, error) {
	info, err := p.FS.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, syscall.EISDIR
	case !info.IsRegular() || info.Mode()&vfs.Executable == 0:
		return nil, syscall.EACCES
	}
	file, err := p.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 256)
	n, err := file.Read(head)
	if err == io.EOF {
		err = nil
	}
	return head[:n], err
}

type missingInterpreter string

func (missingInterpreter) Unwrap() error { return syscall.ENOENT }

func (name missingInterpreter) Error() string {
	cause := string(name)
	if strings.HasSuffix(cause, "\r") {
		cause = "the script has CRLF line ends"
	}
	return fmt.Sprintf("cannot execute: required file not found (%s)", cause)
}
