package vsh

import (
	"time"

	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// A Result is what a run did.
type Result struct {
	// Stdout and Stderr are empty if they went to a writer. Past the limit on output, their
	// start and end are kept, with a line between that counts the rest.
	Stdout, Stderr string
	Truncated      bool
	ExitCode       int
	Signal         int // that the script killed the shell with, or 0
	TimedOut       bool
	Limit          string // which ended the run: "time", "memory", "depth", "steps" or "processes"
	EndedJobs      bool   // a limit or ctx ended background jobs with the run, so what they wrote may be incomplete
	Duration       time.Duration
	Changes        []vfs.Change // this run's, in the workspace
	Conflicts      []Conflict   // with Config.WriteThrough, what could not be committed
	HeldBack       []string     // with Config.WriteThrough, what stays pending, such as a hook that git would run
	Unsupported    []string     // commands and options that the script wanted and vsh lacks
	Panics         []error      // faults in commands, with their stacks; the script saw none of that

	Reasons map[string]string // the cause of each conflict and of each holding back, by path

	Refusal *policy.Refusal // why the run was refused and undone; the status is 126
	DryRun  bool            // the policy permits the script, but did not let it run
	Job     *Job            // what Background started
}
