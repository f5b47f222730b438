package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
)

// OllamaSettings are the parameters of ollama_agent's RunShell. The lists hold regular expressions.
type OllamaSettings struct {
	Allowlist     []string `json:"allowlist"` // nil is the default list; an empty one permits everything
	Denylist      []string `json:"denylist"`  // nil is the default list
	Timeout       float64  `json:"timeout"`   // in seconds: 30
	DryRun        bool     `json:"dry_run"`
	ReadOnly      bool     `json:"read_only"`      // the call's context; the same as DryRun
	RedactSecrets *bool    `json:"redact_secrets"` // true by default
}

// Ollama returns the tool run_shell of ollama_agent.
func Ollama(o Options, settings OllamaSettings) (*Set, error) {
	if settings.Timeout < 0 {
		return nil, errors.New("settings: timeout cannot be negative")
	}
	s, err := newStandIn(o)
	if err != nil {
		return nil, err
	}
	var allow policy.Rules // a layer of its own, since the original names this list first
	if settings.Allowlist == nil {
		allow.AllowPatterns = []string{`\A(?:git|bundle|ruby|echo|printf|cat|mkdir|cp|mv|awk|sed|grep|find|yarn|npm|make)\s`, `\A(?:rspec|rubocop|ls|pwd)\b`}
	} else if len(settings.Allowlist) > 0 {
		allow.AllowPatterns = settings.Allowlist
	}
	rules := policy.Rules{BlockPatterns: settings.Denylist, DryRun: settings.DryRun || settings.ReadOnly}
	if settings.Denylist == nil {
		rules.BlockPatterns = []string{`(?i)rm\s+(-[a-z]*r[a-z]*f|-[a-z]*f[a-z]*r|--recursive.*--force|--force.*--recursive)`,
			`sudo\s`, `chmod\s+777`, `:\(\)\s*\{.*\}`, `(?i)curl[^|]*\|[^|]*sh`, `(?i)wget[^|]*\|[^|]*sh`, `>\s*/etc/`, `>\s*/usr/`,
			`(?i)dd\s+.*of=/dev/`, `mkfs\b`, `passwd\b`, `visudo\b`, `(?i)crontab\s+-[re]`}
	}
	if rules.BlockText = rules.BlockPatterns; settings.RedactSecrets == nil || *settings.RedactSecrets {
		rules.Secrets = []string{`(?i)(?:password|passwd|secret|api.?key|token|bearer)\s*[=:]\s*\S+`, `AKIA[0-9A-Z]{16}`,
			`sk-[A-Za-z0-9]{32,}`, `eyJ[A-Za-z0-9+/=]{40,}`}
	}
	layers := []policy.Rules{allow, rules}
	if settings.Denylist == nil { // the spellings that its expressions miss
		layers = append(layers, policy.Rules{Block: []string{"rm -rf", "chmod 777", "chmod 0777"}})
	}
	if err := s.start(layers...); err != nil {
		return nil, err
	}
	timeout := cmp.Or(seconds(settings.Timeout), s.config.Limits.Timeout, 30*time.Second)
	define(s, Tool{Name: "run_shell", Description: s.about(), Risk: "high", NeedsApproval: true},
		func(ctx context.Context, args ollamaArgs) Result { return s.runShell(ctx, args, timeout) })
	return s, nil
}

type ollamaArgs struct {
	Command    string `json:"command" about:"The shell command to run."`
	WorkingDir string `json:"working_dir,omitempty" about:"Where to run it, relative to the project's root."`
	Timeout    int    `json:"timeout_seconds,omitempty" min:"1" cap:"120" about:"How long it may take; 30 by default."`
}

func (s *Set) runShell(ctx context.Context, args ollamaArgs, timeout time.Duration) Result {
	const longest = 120 * time.Second
	command, dir := strings.TrimSpace(args.Command), s.virtualPath(s.config.Dir, args.WorkingDir)
	switch {
	case command == "":
		return failure("Error: empty command")
	case !within(dir, s.config.Dir):
		return failure("working_dir must stay inside project root")
	case !s.isFolder(dir):
		return failure("Error: No such file or directory - %s", dir)
	}
	if timeout = cmp.Or(seconds(float64(args.Timeout)), timeout); timeout < 0 || timeout > longest {
		timeout = longest
	}
	room := cmp.Or(s.config.Limits.Output, 64<<10)
	stdout, stderr := &head{room: new(room)}, &head{room: new(room)}
	r, err := s.run(ctx, command, vsh.Dir(dir), vsh.Stdout(stdout), vsh.Stderr(stderr), vsh.Timeout(timeout))
	switch {
	case err != nil:
		return failure("Error: %v", err)
	case r.Refusal != nil:
		return failure("Command blocked: %s. Command: %q", ollamaReason(r.Refusal), firstChars(s.config.Policy.Redact(command), 100))
	case r.DryRun:
		return Result{Text: structured(map[string]any{"dry_run": true, "command": command, "cwd": dir}, false).Text}
	case r.TimedOut:
		return Result{Text: fmt.Sprintf("STDERR: Timed out after %gs\nExit code: 124", timeout.Seconds())}
	}
	text := strings.TrimSpace(stdout.String())
	if errors := strings.TrimSpace(joinLines(stderr.String(), notices(r))); errors != "" {
		text = joinLines(text, "STDERR: "+errors)
	}
	if r.ExitCode != 0 {
		text = joinLines(text, fmt.Sprintf("Exit code: %d", r.ExitCode))
	}
	return Result{Text: cmp.Or(text, "(no output)")}
}

func ollamaReason(r *policy.Refusal) string {
	switch r.Kind {
	case policy.NotAllowed:
		return "not on allowlist"
	case policy.Blocked:
		if rule, folds := strings.CutPrefix(r.Rule, "(?i)"); folds {
			return "matches denylist pattern /" + rule + "/i"
		}
		return "matches denylist pattern /" + r.Rule + "/"
	}
	return r.Rule
}
