package tool

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// defineReviewTools offers those for pending changes, if there can be any.
func (s *Set) defineReviewTools() {
	if s.config.WriteThrough {
		return
	}
	define(s, Tool{Name: "show_changes", Output: outputOf[changesResult](), ReadOnly: true, Risk: "low",
		Description: "Show all that is pending: a line for each file and each of git's changes, with any conflict, and a unified diff."}, s.showChanges)
	define(s, Tool{Name: "discard_changes", Output: outputOf[changesResult](), Risk: "medium", Destructive: true,
		Description: "Drop pending changes, so that the files are again as the real folder has them. Returns what is still pending."}, s.discardChanges)
	if s.options.AllowCommit {
		define(s, Tool{Name: "commit_changes", Output: outputOf[changesResult](), Risk: "high", RiskTags: []string{"write"},
			NeedsApproval: true, Destructive: true,
			Description: "Write pending changes to the real folder. This is not a git commit. Returns what is still pending."}, s.commitChanges)
	}
}

type pathsArgs struct {
	Paths []string `json:"paths,omitempty" about:"Files, folders or globs, relative to the workspace. Leave it out for all changes."`
}

// inWorkspace lets the paths be the host's too.
func (s *Set) inWorkspace(args pathsArgs) (paths []string) {
	for _, name := range args.Paths {
		paths = append(paths, cmp.Or(s.virtualPath("", name), name))
	}
	return paths
}

type changesResult struct {
	Message     string       `json:"message,omitempty"`
	Status      string       `json:"status" about:"A line for each pending thing."`
	Changes     []vfs.Change `json:"changes" about:"The pending files, but for git's own and the folders that it ignores."`
	MoreChanges int          `json:"moreChanges,omitempty" about:"How many changes are not listed."`
	Diff        string       `json:"diff,omitempty"`
}

// pending tells what a commit would now do, between a heading and a diff.
func (s *Set) pending(heading, diff string, options ...vsh.DiffOption) Result {
	status, err := s.sh.Status(options...)
	if err != nil {
		return failure("%s", joinLines(heading, message(err)))
	}
	out := changesResult{Message: heading, Status: "No changes are pending.", Diff: diff}
	if !status.IsEmpty() {
		lines := newSpool()
		_, _ = lines.Write([]byte("Pending changes:\n" + s.config.Policy.Redact(status.String())))
		out.Status, _, _ = s.abridge(lines, "status")
	}
	var changes []vfs.Change
	for _, file := range status.Files {
		changes = append(changes, file.Change)
	}
	out.Changes, out.MoreChanges = firstChanges(changes)
	return Result{Text: joinLines(heading, out.Status, diff), Structured: out}
}

// diff returns a diff that is redacted, and cut to what a model can take.
func (s *Set) diff(options ...vsh.DiffOption) (string, error) {
	spool := newSpool()
	redactor := s.config.Policy.Redactor(spool)
	_, err := s.sh.Diff(redactor, append(options, vsh.FoldIgnored(), vsh.Visible())...)
	if err := cmp.Or(err, redactor.Close()); err != nil {
		return "", err
	}
	diff, _, _ := s.abridge(spool, "diff")
	return diff, nil
}

func (s *Set) showChanges(_ context.Context, args pathsArgs) Result {
	only := vsh.Only(s.inWorkspace(args)...)
	diff, err := s.diff(only)
	if err != nil {
		return failure("%s", message(err))
	}
	return s.pending("", diff, only)
}

func (s *Set) discardChanges(_ context.Context, args pathsArgs) Result {
	if err := s.sh.Discard(s.inWorkspace(args)...); err != nil {
		return failure("Nothing was discarded: %v", err)
	}
	return s.pending("Discarded.", "")
}

func (s *Set) commitChanges(_ context.Context, args pathsArgs) Result {
	report, err := s.sh.Commit(s.inWorkspace(args)...)
	if err != nil {
		return failure("The commit failed: %v", err)
	}
	return s.pending(fmt.Sprintf("Committed %d change(s).", len(report.Written)), "")
}
