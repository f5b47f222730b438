// Command vsh runs a bash script in a sandbox over a folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	_ "github.com/vsh/vsh/cmd/vsh/internal/prefault"
	"github.com/vsh/vsh/proc"
)

func main() {
	exit = os.Exit
	os.Exit(onStandardStreams().run(interruptible(), os.Args[1:]))
}

type program struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

func (p program) note(format string, args ...any) {
	_, _ = fmt.Fprintf(p.stderr, "vsh: "+format+"\n", args...)
}

func (p program) fail(status int, err error) int {
	p.note("%s", message(err))
	return status
}

func message(err error) string { return strings.TrimPrefix(err.Error(), "vsh: ") }

func (p program) run(ctx context.Context, args []string) int {
	if len(args) > 0 {
		switch args[0] {
		case "tools":
			return p.tools(ctx, args[1:])
		case "mcp":
			return p.mcp(ctx, args[1:])
		case "serve":
			return p.serve(ctx, args[1:])
		case "bridge":
			return p.bridge(ctx, args[1:])
		case "completion":
			return p.completion(args[1:])
		}
	}
	s, err := parseFlags(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		_, _ = io.WriteString(p.stdout, s.help())
		return 0
	case err != nil:
		return p.fail(2, fmt.Errorf("%w\nTry 'vsh --help' for more information", err))
	case s.version:
		_, _ = fmt.Fprintln(p.stdout, "vsh", proc.Version)
		return 0
	}
	if err := p.configure(s); err != nil {
		return p.fail(2, err)
	}
	for _, flag := range s.lateFlags() {
		p.note("%s comes after the script's name, so it goes to the script; put -- before that name if this is meant", flag)
	}
	if p.stdin, err = s.chooseState(p.stdin); err != nil {
		return p.fail(2, err)
	}
	s.hideState()
	script, options, err := s.script()
	if err != nil {
		return p.fail(127, err)
	}
	ctx = tuneCollector(ctx, s.config.Limits)
	sh, state, err := s.open()
	if err != nil {
		return p.fail(2, err)
	} else if state != nil {
		defer func() { _ = state.Close() }()
	}
	defer func() { _ = sh.Close() }()
	if s.noScript {
		return p.report(s, sh, state, &vsh.Result{})
	}
	if p.wantsPrompt(s) {
		return p.prompt(s, sh, state)
	}
	if options = append(options, vsh.Stdin(p.stdin), vsh.Last()); !s.json {
		options = append(options, vsh.SkipChanges())
	}
	if !s.json && s.config.Limits.Output == 0 {
		options = append(options, vsh.Stdout(p.stdout), vsh.Stderr(p.stderr))
	}
	if s.keepsChanges() {
		options = append(options, vsh.WaitForJobs())
	} else {
		options = append(options, vsh.SkipReads())
	}
	stopWatching := func() {}
	if exit != nil && s.hasNothingToKeep() {
		stopWatching = p.watch(ctx, s.config.Limits.Timeout, exit)
	}
	result, err := sh.Run(ctx, script, options...)
	stopWatching()
	if result == nil || errors.Is(err, vsh.ErrJournal) {
		return p.fail(1, err)
	}
	return p.report(s, sh, state, result)
}
