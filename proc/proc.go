// Package proc is what a command sees: its arguments, streams, filesystem, children and budget.
// A [Command] is a function of its process, which vsh.Config.Commands gives a name:
//
//	func count(p *proc.Proc) error {
//		o := p.Options("count [FILE]...\nPrint the number of lines of each file.\n")
//		p.EachInput(o.Args, func(in *proc.Input) {
//			lines := 0
//			for range in.Lines('\n') {
//				lines++
//			}
//			p.Stdout.Printf("%d\n", lines)
//		})
//		return nil
//	}
//
// docs/writing-commands.md is the guide. Most commands need only these:
//
//   - arguments: [Proc.Options], [Proc.Getenv];
//   - input and files: [Proc.EachInput], [Proc.Open], [Proc.Create], Proc.FS, and [Proc.Root] to walk a tree;
//   - output: Proc.Stdout, a [Writer];
//   - failure: a returned error or [Exit], and [Proc.Warnf];
//   - waiting: [Proc.Context], [Proc.Sleep];
//   - other commands: [Proc.Find] and [Proc.Child], or [Proc.Exec];
//   - limits: Proc.Meter, for memory and loops that a script can size.
//
// The rest is for commands such as the shell itself, which manage descriptors, signals and jobs.
//
// A command does not handle being killed, running out of budget or writing to a closed pipe.
// These unwind its goroutine with a panic that ends at the process's boundary, where its files
// are closed and its memory is given back. A command that recovers must panic again. [Proc] says
// what other goroutines may do.
package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

// A Command is a program. An error is printed as "name: error" and gives the process its
// FailStatus, except an Exit, which only sets the status, also when it is wrapped.
type Command func(p *Proc) error

// Exit is an error that ends a command with that status and no message.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// A Meter is a process's handle on the budget. Reserve memory before allocating what a
// script can size, and Tick in loops that do no input or output.
type Meter = budget.Meter

// A Proc is a running process. It belongs to the goroutine that the command was called on. Other
// goroutines of a command in vsh.Config.Commands may use Context, Stdin.Read, Stderr.Write, and
// Stdout's Write and Print methods. These never panic there: Read and Write return an error once
// the process has been killed or has ended.
type Proc struct {
	Args   []string // Args[0] is the name that it was called by
	Env    []string // NAME=value; shared with the parent, so replace it rather than change it
	Stdin  *File
	Stdout *Writer
	Stderr *File
	FS     *vfs.View
	Meter  *Meter

	// Unsealed is FS with access to git's object stores. It is nil for every command but git,
	// and neither a child nor a command that replaces git inherits it.
	Unsealed *vfs.View

	// Status is the exit status if the command returns nil.
	Status int
	// FailStatus is the status after an error or a warning. It starts as 1.
	FailStatus int
	// Niceness is what nice has set. Children inherit it, and it changes nothing else.
	Niceness int

	machine *machine
	session *session
	thread  *thread
	parent  *Proc
	job     *Proc // the background process that it runs under, or nil
	pid     int
	title   []string // the arguments that others see, under the machine's lock
	started time.Time
	feed    *pipe // its input, if it is the far end of >(...)

	groupID, sessionID int

	limits    limits
	files     []*description
	ownsFiles bool // else files is its waiting parent's
	opened    []*File
	cleanup   func()
	jobTimer  func() bool // stops the one that ends its job

	streams  atomic.Pointer[sharedStreams] // nil unless it has run an embedder's command
	lifetime atomic.Pointer[lifetime]      // nil until Context is called

	killed           atomic.Int32
	stopped          atomic.Bool
	pending          atomic.Uint64
	caught, ignored  atomic.Uint64
	done             atomic.Bool
	previous, next   *Proc
	deathSignal      int
	hidden, detached bool

	stdin, stderr File
	stdout        Writer
	view          vfs.View
	meter         Meter
}

// A thread is a goroutine. A child that its parent waits for runs on the parent's.
type thread struct {
	*sched.Task
	settled bool // it has slept or done some work, so it is past its first moments
}

func (p *Proc) init() {
	p.stdin, p.stderr, p.stdout = File{p: p, fd: 0}, File{p: p, fd: 2}, Writer{file: File{p: p, fd: 1}}
	p.Stdin, p.Stdout, p.Stderr, p.FS, p.Meter = &p.stdin, &p.stdout, &p.stderr, &p.view, &p.meter
	p.view.Descriptors, p.FailStatus = (*descriptorTable)(p), 1
}

// Name returns the command's name, as its messages begin.
func (p *Proc) Name() string {
	if len(p.Args) == 0 {
		return "vsh"
	}
	return path.Base(p.Args[0])
}

// PID returns the virtual process id.
func (p *Proc) PID() int { return p.pid }

// ParentPID returns the id of the process that started p.
func (p *Proc) ParentPID() int {
	if p.parent == nil {
		return 1
	}
	return p.parent.pid
}

// LookupEnv returns an environment variable.
func (p *Proc) LookupEnv(name string) (string, bool) {
	for _, entry := range p.Env {
		if len(entry) > len(name) && entry[len(name)] == '=' && strings.HasPrefix(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Getenv returns an environment variable, or "".
func (p *Proc) Getenv(name string) string {
	value, _ := p.LookupEnv(name)
	return value
}

// UTF8 reports whether the locale counts characters, and not bytes.
func (p *Proc) UTF8() bool { return IsUTF8(p.Getenv) }

// IsUTF8 reports whether the locale variables that getenv gives select UTF-8.
func IsUTF8(getenv func(string) string) bool {
	for _, name := range [...]string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := getenv(name); locale != "" {
			_, charset, _ := strings.Cut(locale, ".")
			return strings.EqualFold(charset, "UTF-8") || strings.EqualFold(charset, "utf8")
		}
	}
	return false
}

// Now returns the time, which is virtual in deterministic mode.
func (p *Proc) Now() time.Time { return p.machine.Sched.Now() }

// Random fills b with random bytes, which are seeded in deterministic mode.
func (p *Proc) Random(b []byte) { p.machine.Sched.Random(b) }

// Sleep waits for d.
func (p *Proc) Sleep(d time.Duration) {
	p.Stdout.Flush()
	p.thread.settled = true
	for start, left := p.Now(), d; left > 0; left = d - p.Now().Sub(start) {
		p.check()
		p.thread.Park(left)
	}
	p.check()
}

// Notef prints "name: message" on standard error. Errors among args are worded by Reason.
func (p *Proc) Notef(format string, args ...any) {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = Reason(err)
		}
	}
	_, _ = fmt.Fprintf(p.Stderr, "%s: %s\n", p.Name(), fmt.Sprintf(format, args...))
}

// Warnf is Notef, and makes the command fail when it ends.
func (p *Proc) Warnf(format string, args ...any) {
	p.Notef(format, args...)
	p.Status = p.FailStatus
}

// Warn prints an error as a returned one is printed, and makes the command fail when it ends.
func (p *Proc) Warn(err error) {
	if pathErr, ok := err.(*fs.PathError); ok {
		p.Warnf("%s: %v", quote.Name(pathErr.Path), err)
	} else {
		p.Warnf("%v", err)
	}
}

// Fatalf is Warnf, and ends the command at once.
func (p *Proc) Fatalf(format string, args ...any) {
	p.Warnf(format, args...)
	panic(Exit(p.FailStatus))
}

// Usagef is Fatalf for a wrong command line.
func (p *Proc) Usagef(format string, args ...any) {
	p.Fatalf(format+"\nTry '%s --help' for more information.", append(args, p.Name())...)
}

// Unsupported ends the command because vsh lacks a feature of the real one. The run's
// result lists it too, where no redirection can hide it.
func (p *Proc) Unsupported(feature string) {
	p.ReportUnsupported(p.Name() + " " + feature)
	p.Fatalf("%s is not supported in vsh", feature)
}

// ReportUnsupported only adds to the run's list of what was missing.
func (p *Proc) ReportUnsupported(what string) { p.machine.noteUnsupported(what) }

// AtSignal sets a function to run if a signal other than KILL ends the process.
func (p *Proc) AtSignal(cleanup func()) { p.cleanup = cleanup }

// execute runs a command to its end, however that comes, and returns the status.
func (p *Proc) execute(command Command) int {
	p.guard(func() {
		p.check()
		p.settle(command(p))
	})
	if sig := p.deathSignal; sig != 0 && sig != SIGKILL && p.cleanup != nil && p.killed.CompareAndSwap(int32(sig), 0) {
		p.guard(p.cleanup)
	}
	if p.deathSignal == 0 {
		p.guard(p.Stdout.Flush)
	}
	if p.deathSignal != 0 {
		return 128 + p.deathSignal
	}
	return p.Status & 0xff
}

func (p *Proc) settle(err error) {
	var execErr *ExecError
	if exit, ok := errors.AsType[Exit](err); ok {
		p.Status = int(exit)
	} else if errors.As(err, &execErr) {
		p.Notef("%s", err.Error())
		p.Status = execErr.Status()
	} else if err != nil {
		p.Warn(err)
	}
}

// guard is the boundary of a process: no panic passes it.
func (p *Proc) guard(fn func()) {
	mark := p.meter.Mark()
	defer func() {
		switch r := recover().(type) {
		case nil:
			return
		case Exit:
			p.Status = int(r)
		case death:
			p.deathSignal = int(r)
		case *budget.Breach:
			p.abort(r)
			p.deathSignal = SIGKILL
		default:
			p.machine.notePanic(fmt.Errorf("%s: panic: %v\n%s", p.Name(), r, debug.Stack()))
			p.guard(func() { p.Notef("internal error") })
			p.Status = 128 + SIGABRT
		}
		p.meter.Unwind(mark)
	}()
	fn()
}
