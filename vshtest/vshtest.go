// Package vshtest helps to test an agent's shell behaviour with go test: deterministic shells,
// fake commands, assertions and golden transcripts. Failures are shown as diffs.
package vshtest

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/afero"
	"golang.org/x/tools/txtar"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/full"
	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/proc"
)

// Files is a workspace: contents by path. A file that starts with #! is executable, and a path
// that ends in a slash is an empty folder.
type Files map[string]string

// Archive returns the files of a txtar archive.
func Archive(text string) Files {
	files := Files{}
	for _, file := range txtar.Parse([]byte(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func (files Files) workspace() (afero.Fs, error) {
	source := afero.NewMemMapFs()
	for name, content := range files {
		clean, mode := path.Join("/", name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		err := source.MkdirAll(path.Dir(path.Join("/", name+"x")), 0o755)
		if err == nil && !strings.HasSuffix(name, "/") {
			err = afero.WriteFile(source, clean, []byte(content), mode)
		}
		if err != nil {
			return nil, err
		}
	}
	return source, afero.Walk(source, "/", func(name string, info os.FileInfo, err error) error {
		if err == nil && info.IsDir() {
			err = source.Chmod(name, 0o755)
		}
		return errors.Join(err, source.Chtimes(name, sched.Epoch, sched.Epoch))
	})
}

// A Shell is a deterministic shell that remembers what was run in it. It is closed when the test ends.
type Shell struct {
	*vsh.Shell
	t testing.TB

	mu         sync.Mutex
	commands   [][]string
	transcript strings.Builder
}

// An Option changes the shell's configuration. A *Fake is one.
type Option interface {
	apply(*vsh.Config, testing.TB)
}

// Configure is an Option that may set anything, such as the seed or ignore patterns.
type Configure func(*vsh.Config)

func (c Configure) apply(config *vsh.Config, _ testing.TB) { c(config) }

// Full is an Option that gives the shell all that package full does: git, the installed tool packs,
// and whatever else the Spec asks for. Use Configure in place of full.With.
func Full(spec full.Spec, options ...full.Option) Option { return fullOption{spec, options} }

type fullOption struct {
	spec    full.Spec
	options []full.Option
}

func (o fullOption) apply(config *vsh.Config, t testing.TB) {
	t.Helper()
	built, err := full.Config(o.spec, append(slices.Clone(o.options), full.With(*config))...)
	if err != nil {
		t.Fatalf("vshtest: %v", err)
	}
	*config = built
}

// New returns a shell over the files.
func New(t testing.TB, files Files, options ...Option) *Shell {
	t.Helper()
	s := &Shell{t: t}
	workspace, err := files.workspace()
	if err != nil {
		t.Fatalf("vshtest: %v", err)
	}
	config := vsh.Config{Workspace: workspace, Deterministic: true, Commands: map[string]proc.Command{}, OnCommand: s.record}
	for _, option := range options {
		option.apply(&config, t)
	}
	if s.Shell, err = vsh.New(config); err != nil {
		t.Fatalf("vshtest: %v", err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("vshtest: %v", err)
		}
	})
	return s
}

func (s *Shell) record(name string, args []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands = append(s.commands, append([]string{name}, args[1:]...))
}

// Commands returns each builtin and program that has run, with its expanded arguments.
func (s *Shell) Commands() [][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

// Run runs a script, and adds it to the transcript. Give it to the agent as its shell tool.
func (s *Shell) Run(script string, options ...vsh.RunOption) *Result {
	s.t.Helper()
	result, err := s.Shell.Run(s.t.Context(), script, options...)
	if err != nil {
		s.t.Fatalf("vshtest: %v", err)
	}
	for _, fault := range result.Panics {
		s.t.Errorf("vshtest: %v", fault)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	first, rest, _ := strings.Cut(strings.TrimSpace(script), "\n")
	s.quote("$ ", first+"\n")
	s.quote("> ", strings.TrimPrefix(rest+"\n", "\n"))
	s.quote("  ", result.Stdout)
	s.quote("! ", result.Stderr)
	s.quote("~ ", lines(describe(result.Changes)))
	if result.ExitCode != 0 {
		s.quote("? ", fmt.Sprintln(result.ExitCode))
	}
	return &Result{result, s.t, script}
}

func (s *Shell) quote(prefix, text string) {
	for line := range strings.Lines(text) {
		if s.transcript.WriteString(prefix + line); !strings.HasSuffix(line, "\n") {
			s.transcript.WriteString(" (no newline)\n")
		}
	}
}

// Transcript returns the scripts so far ($), each with its output, errors (!), changes (~) and status (?).
func (s *Shell) Transcript() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.transcript.String()
}
