package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// AG2Settings are the parameters of AG2's LocalShellEnvironment.
type AG2Settings struct {
	Path      string            `json:"path"`    // made if it is missing; by default Options.Path, or else a temporary folder
	Cleanup   *bool             `json:"cleanup"` // remove the folder at Close; by default only a temporary one
	Allowed   []string          `json:"allowed"` // nil permits everything, and an empty list nothing
	Blocked   []string          `json:"blocked"`
	Ignore    []string          `json:"ignore"`
	ReadOnly  bool              `json:"readonly"` // unless Allowed is set
	Env       map[string]string `json:"env"`
	Timeout   float64           `json:"timeout"`    // in seconds: 60
	MaxOutput int               `json:"max_output"` // in characters: 100,000
}

const ag2ReadOnly = "cat,head,tail,ls,ll,la,grep,egrep,fgrep,find,wc,du,df,diff,stat,file,which,pwd,echo,env,printenv,sort,uniq,cut," +
	"git log,git diff,git status,git show,git branch"

type ag2 struct {
	*Set
	timeout   time.Duration
	maxOutput int
	denied    atomic.Pointer[vfs.Denial] // the first ignored path that the current call reached
}

// AG2 returns the tool run_shell_command of AG2's LocalShellTool.
func AG2(o Options, settings AG2Settings) (*Set, error) {
	if settings.Timeout < 0 || settings.MaxOutput < 0 {
		return nil, errors.New("settings: timeout and max_output cannot be negative")
	}
	temporary, err := ag2Folder(&o, settings.Path)
	if err != nil {
		return nil, err
	}
	s, err := newStandIn(o)
	if err != nil {
		return nil, err
	}
	if o.Path != "" && *cmp.Or(settings.Cleanup, &temporary) {
		s.cleanup = append(s.cleanup, func() error { return os.RemoveAll(s.options.Path) })
	}
	c := s.config
	a := &ag2{Set: s, timeout: cmp.Or(seconds(settings.Timeout), c.Limits.Timeout, time.Minute), maxOutput: min(cmp.Or(settings.MaxOutput, c.Limits.Output, 100_000), 64<<20)}
	if settings.ReadOnly && settings.Allowed == nil {
		settings.Allowed, c.ReadOnly = strings.Split(ag2ReadOnly, ","), true
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Env)) {
		c.Env = append(slices.Clip(c.Env), name+"="+settings.Env[name])
	}
	c.Ignore, c.OnDenied = slices.Concat(settings.Ignore, c.Ignore), func(d vfs.Denial) {
		if d.Rule != "read-only" {
			a.denied.CompareAndSwap(nil, &d)
		}
		if o.Shell.OnDenied != nil {
			o.Shell.OnDenied(d)
		}
	}
	cleanup := s.cleanup
	if !temporary { // a user's folder is not removed over a faulty setting
		s.cleanup = nil
	}
	if err := s.start(policy.Rules{Allow: settings.Allowed, Block: settings.Blocked}); err != nil {
		return nil, err
	}
	s.cleanup = cleanup
	define(s, Tool{Name: "run_shell_command", Description: s.about(), Risk: "high"}, a.call)
	return s, nil
}

func ag2Folder(o *Options, path string) (temporary bool, err error) {
	switch o.Path = cmp.Or(path, o.Path); {
	case o.Path != "":
		return false, os.MkdirAll(o.Path, 0o777)
	case o.Shell.Workspace == nil:
		o.Path, err = os.MkdirTemp("", "ag2_shell_")
		return true, err
	}
	return false, nil
}

type commandArgs struct {
	Command string `json:"command" about:"The shell command to run."`
}

func (a *ag2) call(ctx context.Context, args commandArgs) Result {
	room := utf8.UTFMax*a.maxOutput + 1<<20
	stdout, stderr := &head{room: new(room)}, &head{room: new(room)}
	a.denied.Store(nil)
	denial := ""
	r, err := a.run(ctx, args.Command, vsh.Stdout(stdout), vsh.Stderr(stderr), vsh.Timeout(a.timeout), vsh.Review(func(*vsh.Result) error {
		d := a.denied.Load()
		if d == nil {
			return nil
		}
		denial = "Access denied: " + d.Path
		if d.Rule == "secret" {
			denial += "\nIt may hold secrets. The operator can show it with --ignore '!PATTERN', or all such files with --show-secrets."
		}
		return errors.New(denial)
	}))
	switch {
	case err != nil:
		return failure("%v", err)
	case denial != "":
		return Result{Text: denial}
	case r.Refusal != nil:
		return Result{Text: "Command not allowed: " + pythonQuote(args.Command)}
	case r.TimedOut:
		return Result{Text: fmt.Sprintf("Command timed out after %ss [exit code: 124]", strconv.FormatFloat(a.timeout.Seconds(), 'f', -1, 64))}
	}
	text := strings.TrimLeftFunc(stdout.String()+stderr.String(), unicode.IsSpace)
	total := utf8.RuneCountInString(text) + stdout.dropped + stderr.dropped
	if trimmed := strings.TrimRightFunc(text, unicode.IsSpace); stderr.cut {
		total -= stderr.blanks
	} else if stdout.cut && len(stderr.data) == 0 {
		total -= stdout.blanks
	} else {
		text, total = trimmed, total-utf8.RuneCountInString(text[len(trimmed):])
	}
	if total > a.maxOutput {
		text = fmt.Sprintf("%s\n[truncated: showing first %d of %d chars]", firstChars(text, a.maxOutput), a.maxOutput, total)
	}
	if text = joinLines(text, notices(r)); r.ExitCode != 0 {
		text = joinLines(text, fmt.Sprintf("[exit code: %d]", r.ExitCode))
	}
	return Result{Text: text}
}

// pythonQuote quotes as Python's repr does.
func pythonQuote(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	out := []rune{quote}
	for _, r := range text {
		switch {
		case r == quote || r == '\\':
			out = append(out, '\\', r)
		case unicode.IsPrint(r):
			out = append(out, r)
		case r < 0x100 && r != '\n' && r != '\r' && r != '\t':
			out = append(out, []rune(fmt.Sprintf(`\x%02x`, r))...)
		default:
			out = append(out, []rune(strings.Trim(strconv.QuoteRune(r), "'"))...)
		}
	}
	return string(append(out, quote))
}
