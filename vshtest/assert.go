package vshtest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/diff"
	"github.com/vsh/vsh/vfs"
)

// UpdateFlag defines -update, which makes Golden write its files. Call it once, from a variable
// of the test package, unless that has its own flag of the name:
//
//	var _ = vshtest.UpdateFlag()
func UpdateFlag() *bool { return flag.Bool("update", false, "rewrite golden transcripts") }

func updating() bool {
	update := flag.Lookup("update")
	return update != nil && update.Value.String() == "true"
}

func expect(t testing.TB, what, want, got string) {
	t.Helper()
	if want == got {
		return
	}
	var report strings.Builder
	before, after, hunks := diff.GitFormat().Hunks(budget.Unlimited(), want, got)
	for _, hunk := range hunks {
		report.WriteString(hunk.Range() + "\n")
		for sign, line := range hunk.Unified(before, after, true) {
			if report.WriteString(string(sign) + line); !strings.HasSuffix(line, "\n") {
				report.WriteString(diff.NoNewline)
			}
		}
	}
	t.Errorf("%s differs (-want +got):\n%s", what, report.String())
}

func lines(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}

// describe leaves out git's objects, whose names are hashes that say nothing to a reader.
func describe(changes []vfs.Change) (described []string) {
	for _, c := range changes {
		if strings.Contains("/"+c.Path+"/", "/.git/objects/") {
			continue
		}
		if c.Kind == vfs.Renamed {
			c.Path = c.From + " -> " + c.Path
		}
		described = append(described, string(c.Kind)+" "+c.Path)
	}
	return described
}

// A Result is a run's, with assertions that can be chained.
type Result struct {
	*vsh.Result
	t      testing.TB
	script string
}

func (r *Result) check(what, want, got string) *Result {
	r.t.Helper()
	expect(r.t, fmt.Sprintf("the %s of %q", what, r.script), want, got)
	return r
}

// WantStdout checks standard output.
func (r *Result) WantStdout(want string) *Result {
	r.t.Helper()
	return r.check("output", want, r.Stdout)
}

// WantStderr checks standard error.
func (r *Result) WantStderr(want string) *Result {
	r.t.Helper()
	return r.check("error output", want, r.Stderr)
}

// WantStatus checks the exit status.
func (r *Result) WantStatus(want int) *Result {
	r.t.Helper()
	if r.ExitCode != want {
		r.t.Errorf("the status of %q is %d, not %d; its error output:\n%s", r.script, r.ExitCode, want, r.Stderr)
	}
	return r
}

// WantChanges checks the run's changes, in order of path: "created a", "modified b", "deleted c", "renamed d -> e".
func (r *Result) WantChanges(want ...string) *Result {
	r.t.Helper()
	return r.check("list of changes", lines(want), lines(describe(r.Changes)))
}

// WantChanges checks all the pending changes, written as for a Result.
func (s *Shell) WantChanges(want ...string) {
	s.t.Helper()
	expect(s.t, "the list of pending changes", lines(want), lines(describe(s.Changes())))
}

// WantFile checks a file's content.
func (s *Shell) WantFile(name, want string) {
	s.t.Helper()
	if got, err := afero.ReadFile(s.FS(), name); err != nil {
		s.t.Errorf("vshtest: %v", err)
	} else {
		expect(s.t, name, want, string(got))
	}
}

func hasPrefix(words, prefix []string) bool {
	return len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
}

// WantRan checks that some command started with the words, however the script arrived at it.
func (s *Shell) WantRan(words ...string) {
	s.t.Helper()
	if commands := s.Commands(); !slices.ContainsFunc(commands, func(c []string) bool { return hasPrefix(c, words) }) {
		s.t.Errorf("no command started with %q; these ran: %q", words, commands)
	}
}

// WantNotRan checks that no command started with the words.
func (s *Shell) WantNotRan(words ...string) {
	s.t.Helper()
	for _, command := range s.Commands() {
		if hasPrefix(command, words) {
			s.t.Errorf("%q ran", command)
		}
	}
}

// Golden compares the transcript with a file of the host, or with -update writes it there.
func (s *Shell) Golden(path string) {
	s.t.Helper()
	got := s.Transcript()
	if updating() {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(got), 0o644)); err != nil {
			s.t.Fatalf("vshtest: %v", err)
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		s.t.Fatalf("vshtest: %v; go test -update writes it (see vshtest.UpdateFlag)", err)
	}
	want := strings.TrimPrefix(string(data), "\ufeff")
	if strings.HasSuffix(strings.SplitAfter(want, "\n")[0], "\r\n") { // a checkout on Windows
		want = strings.ReplaceAll(want, "\r\n", "\n")
	}
	expect(s.t, "the transcript in "+path, want, got)
}
