package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const synopsis = `Usage: vsh [flags] -c SCRIPT [NAME [ARG...]]
       vsh [flags] FILE [ARG...]
       vsh [flags]                   (script on standard input, or a prompt)
       vsh mcp [flags]               (a server for agents)
       vsh serve [flags]             (shells for many tenants, over HTTP)
       vsh tools list|add|remove     (packs of WASI tools, such as Python)
       vsh completion bash|zsh|fish  (a script for the host's shell)

Run bash in a sandbox. Scripts see only the workspace, and their writes stay in memory.

Examples:
  vsh -w . --ignore '**/.env' -c 'grep -rl TODO . | xargs wc -l | sort -nr | head -5'
  vsh -w . --read-only --timeout 5s ./check.sh
  vsh -w . --diff -c 'sed -i s/colour/color/ *.md'      # show the changes; --commit writes them
  vsh -w . --state /tmp/s -c 'rm -r build'; vsh -w . --state /tmp/s --diff
  vsh --json -c 'echo hello > greeting'

Flags:
`

type settings struct {
	flags         *pflag.FlagSet
	config        vsh.Config
	workspace     string
	command       string
	json, version bool

	diff, commit, discard bool
	commitOptions         vfs.CommitOptions
	state                 string
	onlyLooks             bool // so the state is not saved, which would make a server that uses it load it again

	policy  policyFlags
	network networkFlags
	host    hostFlags
}

func (s *settings) help() string { return synopsis + listFlags(s.flags) }

// listFlags leaves out the value that pflag shows after each switch.
func listFlags(f *pflag.FlagSet) string {
	const value = "[=true|false]"
	return strings.ReplaceAll(f.FlagUsages(), value, strings.Repeat(" ", len(value)))
}

func parseFlags(args []string, more ...func(*pflag.FlagSet)) (*settings, error) {
	f := pflag.NewFlagSet("vsh", pflag.ContinueOnError)
	s := &settings{flags: f}
	c := &s.config
	c.Commands = map[string]proc.Command{"git": git.Command}
	f.SortFlags = false
	f.SetInterspersed(false)
	f.SetOutput(io.Discard)
	f.StringVarP(&s.command, "command", "c", "", "run `SCRIPT`")
	f.FuncP("workspace", "w", "show the folder `DIR` at /workspace", s.setWorkspace)
	f.Func("ignore", "hide what matches a gitignore `PATTERN` (repeatable)", s.addIgnore)
	f.BoolVar(&c.ReadOnly, "read-only", false, "refuse changes to the workspace")
	f.Func("mount", "show another folder, given as `DIR:PATH[:ro]` (repeatable)", s.addMount)
	f.Func("env", "set a variable, given as `NAME=VALUE` (repeatable)", s.addEnv)
	f.Func("timeout", "end the run after `DURATION`, or never for 0 (default 60s)", s.setTimeout)
	f.Func("max-memory", "limit variables, buffers and modules to `SIZE` (default 512MiB)", sizeFlag(&c.Limits.Memory))
	f.Func("max-disk", "limit written files to `SIZE` (default 1GiB)", sizeFlag(&c.Limits.Disk))
	f.Func("max-output", "keep only the start and end of a stream longer than `SIZE` (default: 1MiB with --json)", sizeFlag(&c.Limits.Output))
	f.Func("max-steps", "end the run after `N` steps of work", sizeFlag(&c.Limits.Steps))
	f.BoolVar(&s.diff, "diff", false, "print the pending changes as a git patch")
	f.BoolVar(&s.commit, "commit", false, "write the pending changes to the workspace")
	f.BoolVar(&s.discard, "discard", false, "drop the pending changes")
	f.StringArrayVar(&s.commitOptions.Paths, "only", nil, "commit or discard only this `PATH` (repeatable)")
	f.BoolVar(&s.commitOptions.Overwrite, "overwrite", false, "commit even over what someone else has changed")
	f.BoolVar(&s.commitOptions.AllowGitHooks, "allow-git-hooks", false, "commit even what would make git run a program")
	f.StringVar(&s.state, "state", "", "keep the shell in `FILE` from one invocation to the next")
	s.policy.declare(f)
	s.network.declare(f)
	s.host.declare(f)
	f.BoolVar(&c.Deterministic, "deterministic", false, "use a virtual clock and seeded randomness, so that runs repeat exactly")
	f.Uint64Var(&c.Seed, "seed", 0, "seed --deterministic with `N`")
	f.BoolVar(&s.json, "json", false, "print the result as one JSON object")
	f.BoolVar(&s.version, "version", false, "print the version")
	for _, declare := range more {
		declare(f)
	}
	if err := f.Parse(args); err != nil {
		return s, err
	}
	if err := errors.Join(s.policy.apply(c), s.network.apply(c), s.host.apply(c)); err != nil {
		return s, err
	}
	switch {
	case f.Changed("seed") && !c.Deterministic:
		return s, errors.New("--seed needs --deterministic")
	case s.commit && (s.workspace == "" || c.ReadOnly || s.discard):
		return s, errors.New("--commit needs --workspace, without --read-only or --discard")
	case f.Changed("only") && !s.commit && !s.discard:
		return s, errors.New("--only needs --commit or --discard")
	}
	return s, nil
}

func checkFolder(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return errors.New(proc.Reason(err))
	} else if !info.IsDir() {
		return errors.New("not a folder")
	}
	return nil
}

func (s *settings) setWorkspace(dir string) error {
	s.workspace, s.config.Workspace = dir, vfs.Dir(dir)
	return checkFolder(dir)
}

func (s *settings) addIgnore(pattern string) error {
	s.config.Ignore = append(s.config.Ignore, pattern)
	return new(gitignore.Rules).Add(budget.Unlimited(), pattern, 0)
}

func (s *settings) addMount(spec string) error {
	spec, readOnly := strings.CutSuffix(spec, ":ro")
	i := strings.LastIndex(spec, ":/")
	if i < 1 {
		return errors.New("want DIR:PATH or DIR:PATH:ro, with an absolute PATH")
	}
	s.config.Mounts = append(s.config.Mounts, vfs.Mount{Source: vfs.Dir(spec[:i]), Path: spec[i+1:], ReadOnly: readOnly})
	return checkFolder(spec[:i])
}

func (s *settings) addEnv(entry string) error {
	if strings.IndexByte(entry, '=') < 1 {
		return errors.New("want NAME=VALUE")
	}
	s.config.Env = append(s.config.Env, entry)
	return nil
}

func (s *settings) setTimeout(text string) error {
	d, ok := units.Duration(text)
	if !ok {
		var err error
		if d, err = time.ParseDuration(text); err != nil || d < 0 {
			return errors.New("want a duration such as 30s or 2m")
		}
	}
	if s.config.Limits.Timeout = d; d == 0 {
		s.config.Limits.Timeout = -1
	}
	return nil
}

func sizeFlag[T int | int64](size *T) func(string) error {
	return func(text string) error {
		n, ok := units.Size(text)
		if *size = T(n); !ok || n <= 0 || text[0] > '9' {
			return errors.New("want a size above zero, such as 64MiB")
		}
		return nil
	}
}

// script returns the script, and the options that say where it came from.
func (s *settings) script(stdin io.Reader) (string, []vsh.RunOption, error) {
	args := s.flags.Args()
	switch {
	case s.flags.Changed("command") && len(args) == 0:
		return s.command, nil, nil
	case s.flags.Changed("command"):
		return s.command, []vsh.RunOption{vsh.Args(args[0], args[1:]...)}, nil
	case len(args) == 0 && s.state != "" && (s.diff || s.commit || s.discard) && !hasScript(stdin):
		s.onlyLooks = !s.commit && !s.discard
		return "", nil, nil // a review of what is pending
	case len(args) == 0:
		return "", []vsh.RunOption{vsh.FromStdin()}, nil
	}
	data, err := os.ReadFile(args[0])
	if err != nil {
		return "", nil, fmt.Errorf("%s: %s", args[0], proc.Reason(err))
	}
	return cleanScript(string(data)), []vsh.RunOption{vsh.Args(args[0], args[1:]...), vsh.FromFile()}, nil
}

// hasScript reports whether input is a pipe or a file, and not a terminal or nothing.
func hasScript(input io.Reader) bool {
	if file, ok := input.(interface{ Stat() (os.FileInfo, error) }); ok {
		info, err := file.Stat()
		return err == nil && info.Mode()&os.ModeCharDevice == 0
	}
	return input != nil
}

// cleanScript undoes what other systems' editors do. Carriage returns stay unless every line ends in one.
func cleanScript(text string) string {
	text = strings.TrimPrefix(text, "\ufeff")
	if !strings.Contains(text, "\n") && strings.HasSuffix(text, "\r") {
		return strings.ReplaceAll(text, "\r", "\n")
	} else if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}
