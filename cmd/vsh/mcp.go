package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/mcp"
	"github.com/vsh/vsh/internal/app/statefile"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/tool"
)

const mcpSynopsis = `Usage: vsh mcp [flags]

Offer the shell to an agent, as a Model Context Protocol server on standard input and output.

Examples:
  vsh mcp -w .                                # changes wait for: vsh -w . --status, --diff, --commit
  vsh mcp -w . --commit --block 'git push'    # write them after each call; vsh -w . --undo takes one back
  vsh mcp -w . --dialect gemini --settings ~/.gemini/settings.json

Flags:
`

type mcpFlags struct {
	dialect, settings string
	showSecrets       bool
	sharesState       bool
	options           tool.Options
}

// scriptFlags are those that make no sense for a server.
func scriptFlags() []string {
	return []string{"command", "status", "diff", "log", "entry", "undo", "workspace-moved", "discard", "only", "overwrite", "allow-git-hooks", "json", "version"}
}

func (m *mcpFlags) declare(f *pflag.FlagSet) {
	f.StringVar(&m.dialect, "dialect", "vsh", "offer the tools of `NAME`: "+strings.Join(tool.Dialects(), ", "))
	f.StringVar(&m.settings, "settings", "", "read the dialect's own settings from the JSON `FILE`")
	f.BoolVar(&m.options.AllowCommit, "allow-commit", false, "let the model commit, in the vsh dialect")
	f.BoolVar(&m.options.Overlay, "overlay", false, "keep writes pending, in the other dialects")
	f.BoolVar(&m.showSecrets, "show-secrets", false, "let the model read .env, private keys and other credentials")
	_ = f.MarkHidden("hide-secrets")
	f.Lookup("commit").Usage = "write the changes to the workspace after each call"
	for _, name := range scriptFlags() {
		_ = f.MarkHidden(name)
	}
}

func (m *mcpFlags) open(s *settings) (*tool.Set, error) {
	for _, name := range scriptFlags() {
		if s.flags.Changed(name) {
			return nil, fmt.Errorf("--%s does not apply to vsh mcp", name)
		}
	}
	switch {
	case s.flags.NArg() > 0:
		return nil, fmt.Errorf("vsh mcp takes no operand, and was given %q", s.flags.Arg(0))
	case s.commit && m.options.Overlay:
		return nil, errors.New("--commit and --overlay contradict each other")
	case m.options.AllowCommit && (m.dialect != "vsh" || s.spec.Workspace == ""):
		return nil, errors.New("--allow-commit needs --workspace and the vsh dialect")
	}
	var own []byte
	if m.settings != "" {
		var err error
		if own, err = os.ReadFile(m.settings); err != nil {
			return nil, fmt.Errorf("--settings: %w", err)
		}
	}
	o := m.options
	o.Shell, o.Path, o.State, o.Getenv = s.config, s.spec.Workspace, s.state, os.Getenv
	o.Shell.WriteThrough = s.commit
	o.Offline = s.spec.IsOffline()
	o.SharedState = m.sharesState
	if o.State != "" {
		o.Shell.History = cmp.Or(o.Shell.History, vsh.DefaultHistory)
	}
	set, err := tool.Open(m.dialect, o, own)
	if err != nil && o.SharedState {
		err = fmt.Errorf("%w\nTo start apart from this workspace's earlier work, give --state FILE", err)
	}
	return set, err
}

// useDefaultState keeps vsh's own dialect where the review flags look, if no state is named.
func (p program) useDefaultState(m *mcpFlags, s *settings) {
	if s.state != "" || s.spec.Workspace == "" || m.dialect != "vsh" {
		return
	}
	path, err := statefile.DefaultPath(s.spec.Workspace)
	if err != nil {
		p.note("going on without a state file, so nothing can be reviewed or undone from outside: %v", err)
		return
	}
	s.state = path
	m.sharesState = true
}

func (p program) mcp(ctx context.Context, args []string) int {
	var m mcpFlags
	s, err := parseFlags(args, m.declare)
	if errors.Is(err, pflag.ErrHelp) {
		_, _ = io.WriteString(p.stdout, mcpSynopsis+listFlags(s.flags))
		return 0
	} else if err != nil {
		return p.fail(2, fmt.Errorf("%w\nTry 'vsh mcp --help' for more information", err))
	}
	if m.showSecrets && s.spec.HideSecrets {
		return p.fail(2, errors.New("--show-secrets and --hide-secrets contradict each other"))
	}
	if !s.flags.Changed("hide-secrets") {
		s.spec.HideSecrets = !m.showSecrets
	}
	if err := p.configure(s); err != nil {
		return p.fail(2, err)
	}
	p.useDefaultState(&m, s)
	s.hideState()
	set, err := m.open(s)
	if err != nil {
		return p.fail(2, err)
	}
	// With SIGPIPE caught, a client that has gone is an error of a write, and the changes can still be saved.
	ctx, stop := untilSignal(ctx, syscall.SIGTERM, hangUp, brokenPipe)
	defer stop()
	defer compilePythonSoon(ctx, s)()
	err = mcp.Serve(ctx, set, p.stdin, p.stdout)
	if s.state == "" {
		err = errors.Join(err, set.WithShell(func(sh *vsh.Shell) error { return p.rescue(sh, s.spec.Workspace) }))
	}
	if err = errors.Join(err, set.Close()); err != nil {
		return p.fail(1, err)
	}
	return 0
}

// These have the same numbers wherever they exist.
const hangUp, brokenPipe = syscall.Signal(1), syscall.Signal(13)

// rescue saves pending changes that no state file holds, and says where.
func (p program) rescue(sh *vsh.Shell, workspace string) error {
	if err := sh.Flush(); err != nil {
		p.note("%s", message(err))
	}
	pending := len(sh.Changes())
	if pending == 0 {
		return nil
	}
	file, err := os.CreateTemp("", "vsh-pending-*")
	if err == nil {
		_, err = sh.Save(file)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("%d pending change(s) are lost: %w", pending, err)
	}
	if workspace != "" {
		workspace = " -w " + quote.Name(workspace)
	}
	p.note("%d change(s) are pending; see them with: vsh%s --state %s --diff", pending, workspace, quote.Name(file.Name()))
	return nil
}
