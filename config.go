package vsh

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// Config says what a shell is given. The zero Config is an empty workspace with the default limits.
type Config struct {
	Workspace afero.Fs    // use vfs.Dir for a folder of the host
	Dir       string      // where the workspace appears; /workspace by default
	Ignore    []string    // gitignore patterns for what scripts can neither see nor change
	ReadOnly  bool        // for the workspace; /tmp and the home folder stay writable
	Mounts    []vfs.Mount // other folders, whose changes are reviewed and committed too
	Env       []string    // NAME=value; nothing comes from the host's environment

	// OtherPaths are absolute paths that lead to the workspace too, under the same rules, such as
	// the one that it has on the host. One that would cover another folder is passed over.
	OtherPaths []string

	// WriteThrough commits after each run, and what jobs have written at the next run and at Close.
	WriteThrough bool
	// HideSecrets hides the files in which people keep credentials, such as .env and private keys,
	// and the passwords in git's settings. A pattern of Ignore that starts with ! shows some again.
	HideSecrets bool
	// OuterRepository gives git the workspace's repository where that lies outside it, as for a linked
	// work tree or a folder of a larger project. A commit then writes there too.
	OuterRepository bool
	// ReviewOnly says that nothing is ever committed, which saves noting what scripts read.
	ReviewOnly bool
	// History is how many bytes to keep of the latest runs and what they changed, for Undo.
	// With 0 there is none. DefaultHistory suits a person's workspace.
	History int64
	// ExposeGitObjects keeps .git/objects readable when there are ignore patterns, although
	// it may hold the content of an ignored file.
	ExposeGitObjects bool
	// OnDenied is told of each access that an ignore pattern or read-only mode refuses. It may
	// be called from several goroutines at once.
	OnDenied func(vfs.Denial)

	// OnCommand is told of each builtin and program as it starts, by its real name. It may be
	// called from several goroutines at once.
	OnCommand func(name string, args []string)

	// Commands adds programs to /usr/bin. A nil one removes the standard command of that name.
	// The one named git is trusted with git's object stores, through proc.Proc.Unsealed.
	Commands map[string]proc.Command
	// Loaders run executable files of other formats, such as a *wasm.Runtime.
	Loaders []proc.Loader

	Policy *policy.Policy // what may run, what is redacted, and the journal

	Limits Limits
	Budget *Budget // memory that is shared with other shells

	// Deterministic makes the same scripts over the same files give the same bytes: time is
	// virtual, and Seed decides all randomness and the interleaving of processes.
	Deterministic bool
	Seed          uint64
}

// Limits bound a shell. A zero field takes its default.
type Limits struct {
	Timeout     time.Duration // of each run: 60 s, or negative for none; status 124
	JobLifetime time.Duration // of a background job: none
	Memory      int64         // of variables, buffers, engines and modules: 512 MiB; status 137
	Processes   int           // 256; status 137
	Depth       int           // of calls and other nesting: 1,000; status 137
	Steps       int64         // of each run: none; status 137
	Disk        int64         // bytes in the overlay: 1 GiB; "No space left on device"
	Entries     int64         // names in the overlay: 500,000; the same
	Descriptors int           // of each process: 1,024; "Too many open files"
	Output      int           // kept of each captured stream: 1 MiB
}

// DefaultLimits returns what the zero fields of Limits stand for.
func DefaultLimits() Limits {
	return Limits{
		Timeout:     time.Minute,
		Memory:      512 << 20,
		Processes:   256,
		Depth:       1000,
		Disk:        1 << 30,
		Entries:     500_000,
		Descriptors: 1024,
		Output:      1 << 20,
	}
}

func (l Limits) withDefaults() (Limits, error) {
	if min(l.Memory, l.Steps, l.Disk, l.Entries) < 0 || min(l.Processes, l.Depth, l.Descriptors, l.Output) < 0 {
		return l, errors.New("a limit is negative")
	}
	defaults := DefaultLimits()
	l.Timeout = cmp.Or(l.Timeout, defaults.Timeout)
	l.Memory = cmp.Or(l.Memory, defaults.Memory)
	l.Processes = cmp.Or(l.Processes, defaults.Processes)
	l.Depth = cmp.Or(l.Depth, defaults.Depth)
	l.Disk = cmp.Or(l.Disk, defaults.Disk)
	l.Entries = cmp.Or(l.Entries, defaults.Entries)
	l.Descriptors = cmp.Or(l.Descriptors, defaults.Descriptors)
	l.Output = cmp.Or(l.Output, defaults.Output)
	return l, nil
}

func (c Config) withDefaults() (_ Config, err error) {
	c.Limits, err = c.Limits.withDefaults()
	if err != nil {
		return c, err
	}
	if c.History < 0 || c.ReviewOnly && c.WriteThrough {
		return c, errors.New("History cannot be negative, nor ReviewOnly go with WriteThrough")
	}
	c.Dir, c.Commands = cmp.Or(c.Dir, "/workspace"), maps.Clone(c.Commands)
	for name := range c.Commands {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\n\x00") {
			return c, fmt.Errorf("%q cannot be the name of a command", name)
		}
	}
	c.Env, c.ReadOnly = c.Policy.FilterEnv(c.Env), c.ReadOnly || c.Policy.ReadOnly()
	return c, checkEnv(c.Env)
}

func checkEnv(env []string) error {
	for _, entry := range env {
		if strings.IndexByte(entry, '=') < 1 || strings.IndexByte(entry, 0) >= 0 {
			return fmt.Errorf("environment entry %q is not NAME=value", entry)
		}
	}
	return nil
}
