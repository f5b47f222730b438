package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/statefile"
	"github.com/vsh/vsh/internal/app/wire"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

// A settlement does with a shell's pending changes what the flags ask.
type settlement struct {
	program
	*settings
	sh     *vsh.Shell
	object wire.Report // what --json prints
}

// report prints a run's result, and then reviews, settles and saves the shell.
func (p program) report(s *settings, sh *vsh.Shell, state *statefile.File, r *vsh.Result) int {
	for _, fault := range r.Panics {
		p.note("%v", fault)
	}
	if !s.json {
		_, _ = io.WriteString(p.stdout, r.Stdout)
		_, _ = io.WriteString(p.stderr, r.Stderr)
	}
	p.distrustEndedJobs(s, r)
	t := &settlement{p, s, sh, wire.Report{Result: wire.NewResult(r)}}
	recovered, err := t.recover()
	for _, step := range []func() error{t.takeBack, t.showLog, t.showStatus, t.showDiff, t.commitOrDiscard} {
		if err == nil {
			err = step()
		}
	}
	// One that only looks saves nothing, which would make a server that uses the state load it again.
	if state != nil && (!s.noScript || (s.settles() || s.moved || recovered) && state.Sum() != "") {
		err = errors.Join(err, t.save(state))
	} else if state == nil {
		t.tellOfDropped()
	}
	if s.json {
		err = errors.Join(err, wire.Encode(p.stdout, t.object))
	}
	if err != nil {
		return p.fail(1, errors.New(visibleLines(message(err))))
	}
	return r.ExitCode
}

// visibleLines keeps the names of a script's files from controlling a terminal.
func visibleLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = quote.Visible(line)
	}
	return strings.Join(lines, "\n")
}

func (t *settlement) recover() (recovered bool, err error) {
	notes, err := t.sh.Recover()
	for _, note := range notes {
		t.note("%s", note)
	}
	return len(notes) > 0, err
}

func (t *settlement) isDryRun() bool {
	if t.config.Policy.DryRun() {
		t.note("dry run; %d change(s) stay pending", len(t.sh.Changes()))
	}
	return t.config.Policy.DryRun()
}

func (t *settlement) takeBack() (err error) {
	if t.undo == 0 || t.isDryRun() {
		return nil
	}
	t.object.Undone, err = t.sh.UndoOnHost(t.undo)
	for _, entry := range t.object.Undone {
		t.note("undid %s", entry.Summary())
	}
	return err
}

func (t *settlement) showLog() error {
	if !t.log {
		return nil
	}
	t.object.Log = t.sh.History()
	for _, entry := range t.object.Log {
		if t.json {
			break
		}
		if _, err := io.WriteString(t.stdout, entry.String()); err != nil {
			return err
		}
	}
	return nil
}

func (t *settlement) reviewOptions() []vsh.DiffOption {
	return []vsh.DiffOption{vsh.AsCommit(t.commitOptions), vsh.OfEntry(t.entry), vsh.FoldIgnored()}
}

func (t *settlement) usesColor() bool { return isTerminal(t.stdout) && os.Getenv("NO_COLOR") == "" }

func (t *settlement) showStatus() error {
	if !t.status {
		return nil
	}
	status, err := t.sh.Status(t.reviewOptions()...)
	switch {
	case err != nil:
		return err
	case t.json:
		t.object.Status = status
		return nil
	case status.IsEmpty():
		t.note("nothing is pending")
	case t.diff: // standard output stays a patch
		return status.Write(t.stderr, t.usesColor() && isTerminal(t.stderr))
	}
	return status.Write(t.stdout, t.usesColor())
}

func (t *settlement) showDiff() (err error) {
	if !t.diff {
		return nil
	}
	options := t.reviewOptions()
	switch {
	case t.json:
		var patch strings.Builder
		t.object.DiffNotes, err = t.sh.Diff(&patch, append(options, vsh.UTF8())...)
		t.object.Diff = patch.String()
		return err
	case t.usesColor():
		options = append(options, vsh.Color())
	case isTerminal(t.stdout):
		options = append(options, vsh.Visible())
	}
	notes, err := t.sh.Diff(t.stdout, options...)
	for _, note := range notes {
		t.note("%s", note)
	}
	return err
}

func (t *settlement) commitOrDiscard() error {
	switch {
	case !t.commit && !t.discard || t.isDryRun():
		return nil
	case t.discard:
		return t.sh.Discard(t.commitOptions.Paths...)
	}
	report, err := t.sh.CommitWith(t.commitOptions)
	report.Written = append([]vfs.Change{}, report.Written...)
	t.object.Commit = &report
	for _, name := range report.Merged {
		t.note("merged %q with a change on the host", name)
	}
	for _, name := range report.HeldBack {
		advice := ""
		if strings.Contains(report.Reasons[name], "run a program") {
			advice = " (--allow-git-hooks)"
		}
		t.note("held back %q: %s%s", name, quote.Visible(report.Reasons[name]), advice)
	}
	for _, name := range report.Conflicts {
		if reason := report.Reasons[name]; reason != "" {
			t.note("conflict in %q: %s", name, quote.Visible(reason))
		}
	}
	if errors.Is(err, vfs.ErrConflict) && len(report.Written) == 0 {
		return fmt.Errorf("%w; nothing was written (--overwrite replaces their version)", err)
	}
	return err
}

func (t *settlement) save(state *statefile.File) error {
	unsaved, err := state.Save(t.sh)
	if unsaved > 0 {
		t.note("%d running process(es) were not saved", unsaved)
	}
	return err
}

// tellOfDropped says what is lost for want of a state, unless it has just been shown or discarded.
func (t *settlement) tellOfDropped() {
	if t.discard || !t.hasFolderToWrite() || t.shows() && !t.commit {
		return
	}
	count := len(t.sh.Changes())
	switch {
	case count == 0:
	case t.commit:
		t.note("dropped %d change(s) that were not committed; --state keeps such changes", count)
	case t.spec.Workspace == "":
		t.note("dropped %d change(s); --diff shows them and --commit keeps them", count)
	default:
		t.note("dropped %d change(s) to %s; --diff shows them and --commit keeps them", count, t.spec.Workspace)
	}
}
