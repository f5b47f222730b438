package vsh

import (
	"io"
	"time"

	"github.com/vsh/vsh/internal/shell"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

// A RunOption changes one run. Options combine, in any order.
type RunOption func(*runOptions)

type runOptions struct {
	shell.Request
	stdin          io.Reader
	stdout, stderr io.Writer
	terminal       proc.Terminal
	timeout        time.Duration
	background     *jobOutput // nil for a script that the run waits for

	merged         bool
	skipChanges    bool
	skipReads      bool
	isLast         bool
	waitForJobs    bool
	dropLateOutput bool

	approved bool
	check    func(*Result) error
	caller   policy.Caller
}

// Stdin gives the run its input, which is otherwise empty. A read that is under way when the run ends is left to finish.
func Stdin(r io.Reader) RunOption { return func(o *runOptions) { o.stdin = r } }

// Stdout sends standard output to w as it is written, uncut. The run waits for each write.
func Stdout(w io.Writer) RunOption { return func(o *runOptions) { o.stdout = w } }

// Stderr sends standard error to w as it is written, uncut.
func Stderr(w io.Writer) RunOption { return func(o *runOptions) { o.stderr = w } }

// Merged sends standard error to where standard output goes, in the order written.
func Merged() RunOption { return func(o *runOptions) { o.merged = true } }

// Terminal says that the run's streams are a terminal: test -t holds, ls, grep and diff colour
// their output, and a host program gets a pseudo-terminal.
func Terminal(t proc.Terminal) RunOption { return func(o *runOptions) { o.terminal = t } }

// SkipChanges saves the time of listing Result.Changes, unless a policy or a review needs them.
func SkipChanges() RunOption { return func(o *runOptions) { o.skipChanges = true } }

// Last says that the shell will be closed after this run, so its searches spend no time on speeding up later ones.
func Last() RunOption { return func(o *runOptions) { o.isLast = true } }

// SkipReads saves the time of noting what the script reads, for a shell that will be neither committed
// nor saved. A commit would still be safe, but might find a conflict that is none.
func SkipReads() RunOption { return func(o *runOptions) { o.skipReads = true } }

// Dir changes the working folder before the run, as cd would.
func Dir(path string) RunOption { return func(o *runOptions) { o.Dir = path } }

// Env sets variables, each NAME=value, for this run only.
func Env(entries ...string) RunOption {
	return func(o *runOptions) { o.Env = append(o.Env, entries...) }
}

// Timeout replaces the shell's time limit for this run. A negative one is none.
func Timeout(d time.Duration) RunOption { return func(o *runOptions) { o.timeout = d } }

// Isolated runs the script in a subshell, so that only its changes to files last.
func Isolated() RunOption { return func(o *runOptions) { o.Isolated = true } }

// Args sets $0 and the positional parameters.
func Args(name string, args ...string) RunOption {
	return func(o *runOptions) { o.Name, o.Args = name, append([]string{}, args...) }
}

// FromFile says that the script is the text of the file that Args names, as $BASH_SOURCE and errors will show.
func FromFile() RunOption { return func(o *runOptions) { o.IsFile = true } }

// FromStdin reads the script from standard input as it runs, as bash -s does, in place of the one given.
func FromStdin() RunOption { return func(o *runOptions) { o.FromStdin = true } }
