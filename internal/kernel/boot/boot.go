// Package boot is the private door between package vsh and the machine of package proc.
//
// The machine must live in proc, beside the processes whose fields it sets, yet no embedder can use
// it. So proc exports none of it, and hands its constructor over here. This package lies below
// proc and cannot name its types, which are therefore parameters: P is *proc.Proc, C proc.Command,
// L proc.Loader, R proc.Request, T proc.Terminal and I proc.ProcessInfo.
package boot

import (
	"context"
	"io"
	"time"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// Constructor is proc's func(Config) Machine, once that package is linked.
var Constructor any

// Config is what a machine is built from.
type Config[P, C, L, R any] struct {
	FS    *overlay.FS
	Sched *sched.Scheduler
	Pool  *budget.Pool

	Command   func(name string) C    // what a stub in /usr/bin stands for, or nil
	IsForeign func(name string) bool // the command is the embedder's, and may have goroutines of its own
	Loaders   []L

	Gate      func(p P, approved bool, name string, args []string) error // judges each command as it starts; an error ends the run
	Observe   func(name string, args []string)
	OnRequest func(R)

	MaxProcs    int
	Depth       int
	Steps       int64
	Files       int
	JobLifetime time.Duration // on the host's clock; 0 for none
	JobOutput   int           // bytes that are kept of what jobs write between runs
}

// A Machine is the processes of one shell. Processes may be called at any time, and the other methods between runs.
type Machine[P, C, T, I any] interface {
	// Main returns the shell's own process, which lasts from run to run.
	Main() P
	// Begin starts a run. Its Run must follow.
	Begin(Setup[T]) Session[C]
	// KillJobs ends every process but the shell's own, and reports whether there were any.
	KillJobs() bool
	// CloseExtraFiles closes the shell's descriptors above the standard three.
	CloseExtraFiles()
	// Processes lists the live processes by id.
	Processes() []I
	// Close ends all processes and waits for their goroutines.
	Close()
}

// Setup is what one run is connected to, and how it is treated.
type Setup[T any] struct {
	Context        context.Context // commands see its values
	Stdin          io.Reader       // may be nil
	Stdout, Stderr io.Writer
	Terminal       T
	Deadline       *sched.Deadline // of the run's time limit; may be nil
	Approved       bool            // a person has confirmed the script
	WaitForJobs    bool            // the run lasts until every job has ended
	DropLateOutput bool            // what its jobs write after it is discarded
}

// A Session is one run of a script, with the jobs that it started.
type Session[C any] interface {
	// Run runs a command as the shell's process, and ends the session.
	Run(C) Outcome
	// Abort kills the run and the jobs that it started. Any goroutine may call it, and after the run it does nothing.
	Abort(cause error)
}

// An Outcome is how a run ended.
type Outcome struct {
	Status      int
	Cause       error    // why it was cut short, if it was
	EndedJobs   bool     // an abort found jobs running, and killed them
	Unsupported []string // commands and options that vsh lacks
	Panics      []error  // faults in commands, with their stacks
}
