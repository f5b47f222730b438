package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

func (s *Set) defineHistoryTools() {
	if s.config.History == 0 || s.isReadOnly() {
		return
	}
	define(s, Tool{Name: "history", Output: outputOf[historyResult](), ReadOnly: true, Risk: "low",
		Description: "List the latest calls that changed files, or show what one of them did as a diff."}, s.history)
	define(s, Tool{Name: "undo", Output: outputOf[historyResult](), Risk: "medium", Destructive: true,
		Description: "Take back what the last calls did to the workspace's files, git's own included: even `rm -rf` or `git reset --hard`. " +
			"Calls that changed no file do not count. Someone else's later edit is never overwritten. There is no redo."}, s.undo)
}

type historyArgs struct {
	Limit int  `json:"limit,omitempty" min:"1" cap:"200" default:"20" about:"How many calls to list."`
	All   bool `json:"all,omitempty" about:"Also list the calls that changed no file."`
	Entry int  `json:"entry,omitempty" min:"1" about:"Show the call of this number, with its diff."`
}

type historyResult struct {
	Message string         `json:"message,omitempty"`
	Entries []historyEntry `json:"entries"`
	Diff    string         `json:"diff,omitempty"`
}

type historyEntry struct {
	Number      int          `json:"number"`
	Time        string       `json:"time"`
	Script      string       `json:"script" about:"Its start."`
	ExitCode    int          `json:"exitCode"`
	Changes     []vfs.Change `json:"changes"`
	MoreChanges int          `json:"moreChanges,omitempty" about:"How many changes are not listed."`
	Undone      bool         `json:"undone,omitempty"`
	TooLarge    bool         `json:"tooLarge,omitempty" about:"It cannot be undone."`
}

// describeEntries gives the text and the fields the same few changes of each, as a model's context is small.
func describeEntries(message string, entries []vsh.HistoryEntry, diff string) Result {
	const mostChanges, longestScript = 8, 200
	out := historyResult{Message: message, Entries: []historyEntry{}, Diff: diff}
	text := message
	for _, e := range entries {
		listed := e.Changes[:min(len(e.Changes), mostChanges)]
		e.MoreChanges += len(e.Changes) - len(listed)
		e.Changes = append([]vfs.Change{}, listed...)
		text = joinLines(text, e.String())
		out.Entries = append(out.Entries, historyEntry{
			Number:      int(e.Number),
			Time:        e.Time.Format(time.RFC3339),
			Script:      firstChars(strings.TrimSpace(e.Script), longestScript),
			ExitCode:    e.ExitCode,
			Changes:     e.Changes,
			MoreChanges: e.MoreChanges,
			Undone:      e.Undone,
			TooLarge:    e.TooLarge,
		})
	}
	return Result{Text: joinLines(text, diff), Structured: out}
}

func (s *Set) history(_ context.Context, args historyArgs) Result {
	var entries []vsh.HistoryEntry
	for _, e := range s.sh.History() {
		if e.Number == int64(args.Entry) || args.Entry == 0 && (args.All || len(e.Changes) > 0) {
			entries = append(entries, e)
		}
	}
	switch {
	case args.Entry == 0 && entries == nil:
		return describeEntries("No call has changed a file.", nil, "")
	case args.Entry == 0:
		return describeEntries("", entries[max(0, len(entries)-args.Limit):], "")
	case entries == nil:
		return failure("The history has no call %d.", args.Entry)
	}
	diff, err := s.diff(vsh.OfEntry(int64(args.Entry)))
	if err != nil {
		return failure("%v", message(err))
	}
	return describeEntries("", entries, diff)
}

type undoArgs struct {
	Count int `json:"count,omitempty" min:"1" default:"1" about:"How many calls to take back, from the latest."`
}

func (s *Set) undo(_ context.Context, args undoArgs) Result {
	if s.config.Policy.DryRun() {
		return failure("Nothing was undone, as this is a dry run.")
	}
	undone, err := s.sh.Undo(args.Count)
	err = errors.Join(err, s.recordUndo(undone, err))
	if len(undone) == 0 && err != nil {
		return failure("Nothing was undone: %s", message(err))
	}
	heading := fmt.Sprintf("Took back %d call(s). Variables and the working folder are unchanged.", len(undone))
	if err != nil {
		heading = joinLines(heading, message(err))
	}
	result := describeEntries(heading, undone, "")
	result.IsError = err != nil
	return result
}

// recordUndo puts an undo in the journal, as it changes files without a run.
func (s *Set) recordUndo(undone []vsh.HistoryEntry, failed error) error {
	if !s.config.Policy.Journals() {
		return nil
	}
	record := &policy.Record{Phase: "request", Caller: s.caller, Outcome: "success"}
	if failed != nil {
		record.Outcome, record.Error = "error", failed.Error()
	}
	for _, e := range undone {
		for _, change := range e.Changes {
			record.Effects = append(record.Effects, policy.Effect{Operation: "undone", Path: change.Path, From: change.From})
		}
	}
	return s.config.Policy.Record(record)
}
