package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/wasm"
)

const synopsis = `Usage: vsh [flags] -c SCRIPT [NAME [ARG...]]
       vsh [flags] FILE [ARG...]
       vsh [flags]                   (script on standard input, or a prompt)
       vsh mcp [flags]               (a server for agents)
       vsh serve [flags]             (shells for many tenants, over HTTP)
       vsh tools ...                 (packs of WASI tools, such as Python)
       vsh completion bash|zsh|fish  (a script for the host's shell)

Run bash in a sandbox. Scripts see only the workspace, and their writes stay pending.

Examples:
  vsh -w . --ignore '**/.env' -c 'grep -rl TODO . | xargs wc -l | sort -nr | head -5'
  vsh -w . --read-only --timeout 5s ./check.sh
  vsh -w . --diff -c 'sed -i s/colour/color/ *.md'      # show the changes; --commit writes them
  vsh -w . --state /tmp/s -c 'rm -r build'; vsh -w . --state /tmp/s --status
  vsh -w . --log; vsh -w . --undo                       # what vsh mcp -w . has done, and back
  vsh --json -c 'echo hello > greeting'

Flags:
`

// settings are what the command line says.
type settings struct {
	flags *pflag.FlagSet
	spec  spec.Spec
	// config is what configure builds from the spec and the policy files.
	config  vsh.Config
	modules *wasm.Runtime

	reviewFlags
	policy        policyFiles
	command       string
	json, version bool
}

func (s *settings) help() string { return synopsis + listFlags(s.flags) }

// listFlags leaves out the value that pflag shows after each switch.
func listFlags(f *pflag.FlagSet) string {
	const value = "[=true|false]"
	return strings.ReplaceAll(f.FlagUsages(), value, strings.Repeat(" ", len(value)))
}

// appendTo reads a repeatable flag. pflag's own lists slow every start, as each writes its default out as CSV.
func appendTo(values *[]string) func(string) error {
	return func(value string) error {
		*values = append(*values, value)
		return nil
	}
}

func parseFlags(args []string, more ...func(*pflag.FlagSet)) (*settings, error) {
	f := pflag.NewFlagSet("vsh", pflag.ContinueOnError)
	f.SortFlags = false
	f.SetInterspersed(false)
	f.SetOutput(io.Discard)
	s := &settings{flags: f}
	s.declare()
	for _, declare := range more {
		declare(f)
	}
	if err := f.Parse(joinUndoCount(args)); err != nil {
		return s, err
	}
	specFlags{f, &s.spec}.defaultBuildCache()
	if err := s.checkSlips(args); err != nil {
		return s, err
	}
	if err := s.policy.read(&s.spec); err != nil {
		return s, err
	}
	return s, s.checkReview()
}

// declare gives the flags in the order that --help lists them.
func (s *settings) declare() {
	f := specFlags{s.flags, &s.spec}
	f.StringVarP(&s.command, "command", "c", "", "run `SCRIPT`")
	f.declareFiles()
	f.declareLimits()
	s.reviewFlags.declare(s.flags)
	f.declarePolicy()
	s.policy.declare(s.flags)
	f.declareNetwork()
	f.declareGit()
	f.declareHost()
	f.declareDeterminism()
	f.BoolVar(&s.json, "json", false, "print the result as one JSON object")
	f.BoolVar(&s.version, "version", false, "print the version")
}

// configure builds the shell's configuration from the settings.
func (p program) configure(s *settings) (err error) {
	s.modules = p.newRuntime()
	parts := spec.Parts{
		Modules: s.modules,
		Warn:    func(err error) { p.note("%v", err) },
	}
	parts.Base.Policy, err = s.policy.open()
	if err != nil {
		return err
	}
	s.config, err = spec.Build(s.spec, parts)
	if err != nil {
		return specFlags{s.flags, &s.spec}.inFlags(err)
	}
	return nil
}

// script returns the script, and the options that say where it came from.
func (s *settings) script() (string, []vsh.RunOption, error) {
	args := s.flags.Args()
	switch {
	case s.flags.Changed("command") && len(args) == 0:
		return s.command, nil, nil
	case s.flags.Changed("command"):
		return s.command, []vsh.RunOption{vsh.Args(args[0], args[1:]...)}, nil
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
