package vsh

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/vfs"
)

// DefaultHistory is the size of the program's history, for Config.History.
const DefaultHistory = overlay.DefaultHistory

// ErrNothingToUndo is the error of an Undo for which the history has too few runs.
var ErrNothingToUndo = overlay.ErrNothingToUndo

// A HistoryEntry is one run.
type HistoryEntry struct {
	Number      int64        `json:"number"` // counting from 1
	Time        time.Time    `json:"time"`
	Script      string       `json:"script"` // its first 8 KiB, under the policy's redaction
	ExitCode    int          `json:"exitCode"`
	Changes     []vfs.Change `json:"changes"`               // the first hundred
	MoreChanges int          `json:"moreChanges,omitempty"` // how many others there are
	Undone      bool         `json:"undone,omitempty"`
	TooLarge    bool         `json:"tooLarge,omitempty"` // what it changed did not fit the history, so it cannot be undone
}

func (r *run) recordHistory() error {
	s := r.shell
	if s.config.History == 0 {
		return nil
	}
	script := r.Script
	if r.FromStdin {
		script = cmp.Or(script, "(a script on standard input)")
	}
	const longest = 8 << 10
	script = s.config.Policy.Redact(script[:min(len(script), 4*longest)])
	s.fs.Record(r.memory(), r.before.files, overlay.HistoryEntry{
		Time:     s.scheduler.Now().UTC(),
		Script:   strings.Clone(script[:min(len(script), longest)]),
		ExitCode: r.result.ExitCode,
	})
	return nil
}

// History returns the latest runs, the oldest first: up to a thousand, as far as they fit Config.History.
func (s *Shell) History() []HistoryEntry { return historyEntries(s.fs.History()) }

// ClearHistory forgets all runs, and frees what was kept to undo them.
func (s *Shell) ClearHistory() error {
	return s.locked(func() error {
		s.fs.ClearHistory()
		return nil
	})
}

func historyEntries(stored []overlay.HistoryEntry) []HistoryEntry {
	entries := make([]HistoryEntry, len(stored))
	for i, e := range stored {
		entries[i] = HistoryEntry(e)
	}
	return entries
}

// Undo takes back what the last count runs that changed files did to them, and returns those
// runs, the latest first. Variables and the working folder stay as they are.
//
// A change that is pending is dropped. One that has been committed is taken back by a new change,
// which a shell that writes through commits at once. A later edit by someone else is never
// overwritten: it is merged, or else nothing is undone and the error is vfs.ErrConflict.
func (s *Shell) Undo(count int) ([]HistoryEntry, error) { return s.undo(count, s.config.WriteThrough) }

// UndoOnHost is Undo that commits at once what it takes back of committed changes, and nothing else.
func (s *Shell) UndoOnHost(count int) ([]HistoryEntry, error) { return s.undo(count, true) }

func (s *Shell) undo(count int, onHost bool) (undone []HistoryEntry, err error) {
	err = s.changing(func() error {
		if err := s.writeThrough(&Result{}); err != nil { // what jobs have written
			return err
		}
		before := s.fs.Snapshot()
		done, err := s.fs.Undo(s.memory(), count)
		if err != nil {
			return err
		}
		var report vfs.CommitReport
		if onHost {
			report, err = s.fs.CommitUndone(s.memory(), done)
		}
		if err != nil && len(report.Written) == 0 {
			s.fs.Restore(before)
			return err
		}
		undone = historyEntries(done.Entries)
		return err
	})
	return undone, err
}

// Summary returns the run's number and the start of its script, on one line.
func (e HistoryEntry) Summary() string {
	const longest = 100
	line, _, hasMore := strings.Cut(strings.TrimSpace(e.Script), "\n")
	shown := fmt.Sprintf("%.*s", longest, line)
	if hasMore || shown != line {
		shown += " …"
	}
	return fmt.Sprintf("%d: %s", e.Number, quote.Visible(shown))
}

// String returns the entry as --log prints it. Nothing in it can control a terminal.
func (e HistoryEntry) String() string {
	const mostNamed = 8
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n    %s, status %d", e.Summary(), e.Time.Format(time.RFC3339), e.ExitCode)
	if e.Undone {
		text.WriteString(", undone")
	} else if e.TooLarge {
		text.WriteString(", too large to undo")
	}
	named := 0
	for _, c := range e.Changes {
		if named < mostNamed && !overlay.HasGitName(c.Path) {
			word, rest := FileStatus{Change: c}.describe()
			fmt.Fprintf(&text, "\n    %-8s %s", word, rest)
			named++
		}
	}
	if others := len(e.Changes) + e.MoreChanges - named; others > 0 {
		fmt.Fprintf(&text, "\n    %d other change(s), git's own files included", others)
	}
	return text.String() + "\n"
}
