package vsh

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// ErrJournal is the error of a run whose record could not be written. If that was its intent, it did not start.
var ErrJournal = errors.New("vsh: the run is not on record")

// Caller says who wants the run, for the policy's journal.
func Caller(c policy.Caller) RunOption { return func(o *run) { o.caller = c } }

// A commandList is the distinct commands that a run has started, up to a bound.
type commandList struct {
	lines    []string
	unlisted int
}

func (s *Shell) noteStart(c policy.Command) {
	// Far more of a line is kept than the journal shows, so that it is redacted before it is cut.
	const maxLines, maxLength = 256, 8 << 10
	line := c.String()
	if len(line) > maxLength {
		line = string([]byte(line[:maxLength]))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch list := s.started; {
	case list == nil:
	case len(list.lines) == maxLines:
		list.unlisted++
	case !slices.Contains(list.lines, line):
		list.lines = append(list.lines, line)
	}
}

func (s *Shell) swapStarted(list *commandList) *commandList {
	s.mu.Lock()
	defer s.mu.Unlock()
	list, s.started = s.started, list
	return list
}

func (s *Shell) record(r *policy.Record) error {
	if err := s.config.Policy.Record(r); err != nil {
		return fmt.Errorf("%w: %w", ErrJournal, err)
	}
	return nil
}

func (s *Shell) recordIntent(r *run, script string) error {
	if !s.config.Policy.Journals() {
		return nil
	}
	r.record = &policy.Record{Phase: "intent", Script: script, Caller: r.caller}
	s.swapStarted(&commandList{})
	return s.record(r.record)
}

// recordEffects comes before the changes are written through, while their old side is at hand.
func (s *Shell) recordEffects(r *run, before vfs.Snapshot) {
	if r.record == nil {
		return
	}
	left := 2 * min(s.config.Limits.Disk, 1<<50) // holes and links take no space, but would take time to hash
	describe := func(side vfs.Revision) (hash string, size *int64) {
		if !side.Exists() || side.Mode.IsDir() {
			return "", nil
		}
		if sum := sha256.New(); side.Size <= left {
			left -= side.Size
			if _, err := side.WriteTo(sum); err == nil {
				hash = hex.EncodeToString(sum.Sum(nil))
			}
		}
		return hash, new(side.Size)
	}
	_ = s.fs.EachChangeSince(before, func(c vfs.Change, before, after vfs.Revision, _ bool) error {
		e := policy.Effect{Operation: string(c.Kind), Path: c.Path, From: c.From}
		e.BeforeHash, e.BytesBefore = describe(before)
		e.AfterHash, e.BytesAfter = describe(after)
		r.record.Effects = append(r.record.Effects, e)
		return nil
	})
}

func (s *Shell) recordOutcome(r *run, result *Result, err error) error {
	record := r.record
	if record == nil {
		return nil
	}
	started := s.swapStarted(nil)
	record.Phase, record.Commands, record.Unlisted = "outcome", started.lines, started.unlisted
	record.ExitCode, record.TimedOut, record.DurationMs = &result.ExitCode, result.TimedOut, float64(result.Duration.Microseconds())/1000
	switch record.Outcome = "error"; {
	case result.Refusal != nil:
		record.Outcome, record.Error = "refused", result.Refusal.Error()
	case err != nil:
		record.Error = err.Error()
	case result.DryRun:
		record.Outcome = "dry-run"
	case result.ExitCode == 0:
		record.Outcome = "success"
	}
	return s.record(record)
}
