package vsh

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

// ErrJournal is the error of a run whose record could not be written. If that was its intent, it did not start.
var ErrJournal = errors.New("vsh: the run is not on record")

// Caller says who wants the run, for the policy's journal.
func Caller(c policy.Caller) RunOption { return func(o *runOptions) { o.caller = c } }

// An activity is what a run has started and requested so far.
type activity struct {
	commands boundedList[string]
	requests boundedList[proc.Request]
}

// A boundedList is the first distinct items, and a count of all that came once it was full.
type boundedList[T comparable] struct {
	items    []T
	unlisted int
}

func (l *boundedList[T]) add(item T) {
	const most = 256
	if len(l.items) == most {
		l.unlisted++
	} else if !slices.Contains(l.items, item) {
		l.items = append(l.items, item)
	}
}

// clip keeps far more of a text than the journal shows, so that it is redacted before it is cut.
func clip(text string) string {
	const most = 8 << 10
	if len(text) > most {
		return strings.Clone(text[:most])
	}
	return text
}

func (s *Shell) noteStart(c policy.Command) {
	line := clip(c.String())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.activity != nil {
		s.activity.commands.add(line)
	}
}

func (s *Shell) noteRequest(r proc.Request) {
	r.Method, r.URL, r.Error = clip(r.Method), clip(r.URL), clip(r.Error)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.activity != nil {
		s.activity.requests.add(r)
	}
}

func (s *Shell) swapActivity(a *activity) *activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, s.activity = s.activity, a
	return a
}

func (s *Shell) record(r *policy.Record) error {
	if err := s.config.Policy.Record(r); err != nil {
		return fmt.Errorf("%w: %w", ErrJournal, err)
	}
	return nil
}

func (r *run) recordIntent() error {
	s := r.shell
	if !s.config.Policy.Journals() {
		return nil
	}
	intent := &policy.Record{Phase: "intent", Script: r.Script, Caller: r.caller}
	if err := s.record(intent); err != nil {
		r.result.ExitCode = 1
		return err
	}
	r.record = intent
	s.swapActivity(&activity{})
	return nil
}

func (r *run) recordEffects() error {
	if r.record == nil {
		return nil
	}
	s := r.shell
	left := 2 * min(s.config.Limits.Disk, 1<<50) // holes and links take no space, but would take time to hash
	describe := func(side overlay.Revision) (hash string, size *int64) {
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
	s.fs.EachChangeSince(r.before.files, func(c overlay.FileChange) {
		e := policy.Effect{Operation: string(c.Kind), Path: c.Path, From: c.From}
		e.BeforeHash, e.BytesBefore = describe(c.Before)
		e.AfterHash, e.BytesAfter = describe(c.After)
		r.record.Effects = append(r.record.Effects, e)
	})
	return nil
}

// recordOutcome answers the run's intent, however far the run came. Err is what Run is about to return.
func (r *run) recordOutcome(err error) error {
	s, record, result := r.shell, r.record, r.result
	if record == nil {
		return nil
	}
	did := s.swapActivity(nil)
	record.Phase, record.Commands, record.Unlisted = "outcome", did.commands.items, did.commands.unlisted
	record.Requests, record.UnlistedRequests = did.requests.items, did.requests.unlisted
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
