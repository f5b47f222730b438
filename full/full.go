// Package full is vsh with everything that the program has: git, the installed tool packs (Python,
// Node, Perl, make, SQLite), WASI modules, curl and host programs.
//
//	sh, err := full.New(full.Spec{Workspace: ".", Ignore: []string{".env"}})
//	defer sh.Close()
//	res, err := sh.Run(ctx, "git status --short && python3 -m unittest")
//
// A [Spec] is plain data, the same that the program's flags and the server's tenants file spell:
//
//	full.Spec{
//		Workspace: "/srv/repo",
//		Mounts:    []full.Mount{{Source: "/srv/data", Path: "/data", ReadOnly: true}},
//		Env:       map[string]string{"CI": "1"},
//		Limits:    full.Limits{Timeout: full.Duration(10 * time.Second), Memory: 64 << 20},
//		Policy:    full.Rules{Block: []string{"git push"}},
//		Network:   full.Network{Allow: []string{"GET,HEAD *.example.com"}},
//		Host:      full.Host{Programs: []string{"go"}},
//	}
//
// What data cannot hold, such as commands written in Go, comes through [With]. docs/settings.md
// describes each setting. A program that needs none of this imports package vsh alone, and stays small.
package full

import (
	"fmt"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/policy"
)

// A Spec says what a shell is given. It can be read from JSON. The zero Spec is an empty workspace
// with git, the installed tool packs and the default limits.
type Spec = spec.Spec

// The parts of a Spec.
type (
	Mount   = spec.Mount   // the host's folder Source, at Path, perhaps ReadOnly
	Limits  = spec.Limits  // with the fields of vsh.Limits
	Rules   = policy.Rules // what may run
	Network = spec.Network // destinations to Allow, and Headers to add
	Header  = spec.Header  // for a Destination: its Name, and its Value or the variable FromEnv
	Git     = spec.Git     // whether git gets an OuterRepository, and the UserSettings
	Host    = spec.Host    // the host's Programs that may run, and what their jail is given

	Amount   = spec.Amount   // a count or a number of bytes
	Duration = spec.Duration // a time.Duration, or Never
)

// Never lifts a time limit.
const Never = spec.Never

// An Option gives a shell something that a Spec cannot hold.
type Option func(*spec.Parts)

// With adds the Spec to a configuration of your own: its commands, hooks, budget, mounts, or a
// workspace that is no folder. Lists are joined, both policies hold, and your commands win.
func With(base vsh.Config) Option { return func(parts *spec.Parts) { parts.Base = base } }

// New returns a shell.
func New(s Spec, options ...Option) (*vsh.Shell, error) {
	config, err := Config(s, options...)
	if err != nil {
		return nil, err
	}
	return vsh.New(config)
}

// Config returns what New gives to vsh.New. Use it for vsh.Load or package tool, or to make many shells quickly.
func Config(s Spec, options ...Option) (vsh.Config, error) {
	var parts spec.Parts
	for _, option := range options {
		option(&parts)
	}
	config, err := spec.Build(s, parts)
	if err != nil {
		return config, fmt.Errorf("vsh: %w", err)
	}
	return config, nil
}
