// Package tool offers a shell to a model: as vsh's own tools, in the dialect of another agent's
// shell tool, or as a provider's built-in one.
//
//	tools, err := tool.New(tool.Options{Path: "/srv/repo"})
//	defer tools.Close()
//	result := tools.Call(ctx, "bash", []byte(`{"command": "ls"}`))
//
// The package has its own small JSON Schema because it is part of the npm package's core module,
// which must stay below 4 MB: google/jsonschema-go would add 128 KB, more than the room there is.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// Options are what all dialects have in common.
type Options struct {
	// Shell is the configuration that a dialect adds its rules to. Its limits on time and output,
	// if set, replace the dialect's defaults.
	Shell vsh.Config
	// Path is a folder of the host, to be the workspace. Scripts find it at that same path.
	Path string
	// Overlay keeps a stand-in's writes pending. Otherwise they reach the workspace after each call.
	Overlay bool
	// State is a file of the host that has the shell after each call. Other programs may commit from it at any time.
	State string
	// SharedState says that other agents use State too, now or later. Then only its files and
	// history are taken over, and a shell that writes through refuses one with changes that await review.
	SharedState bool
	// AllowCommit offers the model a tool that commits, in vsh's own dialect.
	AllowCommit bool
	// Offline promises that none of Shell's Commands and Loaders can reach another machine. The model and the client are told.
	Offline bool

	// Scopes are those that the caller has; nil is all.
	Scopes []string
	// Identity says who the caller is, in the journal.
	Identity map[string]string
	// Getenv gives the variables that configure a dialect. Scripts do not see them.
	Getenv func(name string) string
}

// A Tool describes something that a model can call.
type Tool struct {
	Name, Description string
	Input             *Schema
	Output            *Schema // of Result.Structured; nil if there is only text
	ReadOnly          bool
	Destructive       bool   // it can destroy something outside the shell, or pending work
	OpenWorld         bool   // it can reach other machines
	NeedsApproval     bool   // advice to the client
	Risk              string // "low", "medium" or "high"
	RiskTags          []string
	Scope             string // that the caller must have, if any
	Mode              string // the policy mode, in the local-agent dialect

	runsScripts bool
	call        func(context.Context, json.RawMessage) Result
}

// A Result is the answer to a call.
type Result struct {
	Text       string // always valid UTF-8
	Structured any    // marshals to an object that fits Tool.Output, or is nil
	IsError    bool
	Image      *Image // that the text is about, or nil
}

// An Image is a picture for the model to look at.
type Image struct {
	MIMEType string
	Data     []byte
}

type object = map[string]any

const defaultDir = "/workspace"

func failure(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...), IsError: true}
}

// structured returns value both as it is and as JSON text.
func structured(value any, isError bool) Result {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return failure("%v", err)
	}
	return Result{Text: strings.TrimSuffix(text.String(), "\n"), Structured: value, IsError: isError}
}

// noticeField is in every structured result's schema, for what vsh has to add after the call.
const noticeField = "notice"

// addNotice tells the model something in both forms of a result, as a client may show only one.
func (r *Result) addNotice(notice string) {
	r.Text = joinLines(r.Text, notice)
	var fields object
	data, _ := json.Marshal(r.Structured)
	if json.Unmarshal(data, &fields) == nil && fields != nil {
		earlier, _ := fields[noticeField].(string)
		fields[noticeField] = joinLines(earlier, notice)
		r.Structured = fields
	}
}

// A Set is the tools of one dialect, over one shell. It is safe for concurrent use: its calls take turns.
type Set struct {
	options Options
	config  *vsh.Config // within options
	tools   []Tool
	standIn bool
	cleanup []func() error

	turn     chan struct{}
	closing  context.Context
	close    context.CancelFunc
	sh       *vsh.Shell
	stateSum string
	caller   policy.Caller // of the current call
	spills   int
}

// Dialects returns the names that Open knows.
func Dialects() []string {
	return []string{"vsh", "ag2", "gemini", "ollama", "local-agent", "magnitude"}
}

// Open returns the tools of a dialect by its name. Settings, unless nil, are the dialect's own,
// as JSON that may have comments.
func Open(dialect string, o Options, settings []byte) (*Set, error) {
	switch {
	case dialect == "ag2":
		return openWith(AG2, o, settings, jsonc.DecodeStrict)
	case dialect == "gemini":
		return openGemini(o, settings)
	case dialect == "ollama":
		return openWith(Ollama, o, settings, jsonc.DecodeStrict)
	case dialect == "magnitude":
		return openWith(Magnitude, o, settings, jsonc.DecodeStrict)
	case !slices.Contains(Dialects(), dialect):
		return nil, fmt.Errorf("%q is not a dialect; the dialects are %s", dialect, strings.Join(Dialects(), ", "))
	case settings != nil:
		return nil, fmt.Errorf("the %s dialect has no settings file", dialect)
	case dialect == "local-agent":
		return LocalAgent(o)
	}
	return New(o)
}

func openWith[S any](open func(Options, S) (*Set, error), o Options, data []byte, decode func([]byte, any) error) (*Set, error) {
	var settings S
	if data != nil {
		if err := decode(data, &settings); err != nil {
			return nil, fmt.Errorf("settings: %w", err)
		}
	}
	return open(o, settings)
}

func newSet(o Options) *Set {
	s := &Set{options: o, turn: make(chan struct{}, 1)}
	s.closing, s.close = context.WithCancel(context.Background())
	if s.config = &s.options.Shell; o.Path != "" {
		s.config.Workspace = vfs.Dir(o.Path)
	}
	return s
}

// start adds a dialect's rules to the policy, and makes the shell.
func (s *Set) start(rules ...policy.Rules) (err error) {
	for i := 0; i < len(rules) && err == nil; i++ {
		s.config.Policy, err = s.config.Policy.With(rules[i])
	}
	if s.config.Dir == "" {
		s.config.Dir = defaultDir
	}
	if err == nil && s.options.State != "" {
		err = s.withState(func(string) {})
	} else if err == nil {
		s.sh, err = vsh.New(*s.config)
	}
	if err != nil {
		return errors.Join(err, s.release())
	}
	return nil
}

// Tools describes the set's tools. The first is the one that runs commands.
func (s *Set) Tools() []Tool { return slices.Clone(s.tools) }

// Call calls a tool with a JSON object of arguments. Whatever goes wrong is told in the result, for the model to act on.
func (s *Set) Call(ctx context.Context, name string, arguments []byte) Result {
	i := slices.IndexFunc(s.tools, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		var names []string
		for _, t := range s.tools {
			names = append(names, t.Name)
		}
		return failure("There is no tool %.80q. The tools are: %s.", name, strings.Join(names, ", "))
	}
	t := s.tools[i]
	if t.Scope != "" && s.options.Scopes != nil && !slices.Contains(s.options.Scopes, t.Scope) {
		return failure("Missing required scope: %s", t.Scope)
	}
	return s.inTurn(ctx, policy.Caller{Tool: name, Scope: t.Scope}, func(ctx context.Context) Result { return t.call(ctx, arguments) })
}

func (s *Set) inTurn(ctx context.Context, caller policy.Caller, call func(context.Context) Result) (result Result) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return failure("%v", ctx.Err())
	}
	if s.closing.Err() != nil {
		return failure("%v", vsh.ErrClosed)
	}
	s.caller, s.caller.Identity = caller, s.options.Identity
	if s.options.State == "" {
		result = call(ctx)
	} else if err := s.withState(func(notice string) {
		result = call(ctx)
		if notice != "" {
			result.addNotice(notice)
		}
	}); err != nil {
		result.addNotice("vsh: " + err.Error())
		result.IsError = true
	}
	result.Text = strings.ToValidUTF8(result.Text, "\ufffd")
	return result
}

// WithShell lends the set's shell to fn between calls: to look at its changes, say, or to commit them.
func (s *Set) WithShell(fn func(*vsh.Shell) error) (err error) {
	if result := s.inTurn(context.Background(), policy.Caller{}, func(context.Context) Result {
		err = fn(s.sh)
		return Result{}
	}); result.IsError {
		return errors.New(result.Text)
	}
	return err
}

// Close ends the current call and all jobs. Pending changes are dropped unless there is a state file.
func (s *Set) Close() (err error) {
	s.close()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.sh != nil && s.options.State != "" { // jobs may have written since the last call
		var flushErr error
		err = s.withState(func(string) { flushErr = s.sh.Flush() })
		err = errors.Join(err, flushErr)
	}
	return errors.Join(err, s.release())
}

func (s *Set) release() (err error) {
	if s.close(); s.sh != nil {
		err = s.sh.Close()
	}
	for _, cleanup := range s.cleanup {
		err = errors.Join(err, cleanup())
	}
	s.sh, s.cleanup = nil, nil
	return err
}

// run runs a script of the current call.
func (s *Set) run(ctx context.Context, script string, options ...vsh.RunOption) (*vsh.Result, error) {
	common := []vsh.RunOption{vsh.Caller(s.caller)}
	if s.standIn {
		common = append(common, vsh.Isolated(), vsh.DropLateOutput())
	}
	return s.sh.Run(ctx, script, append(common, options...)...)
}
