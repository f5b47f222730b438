package server

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/tool"
)

// settings are what a request adds to its tenant's rules for one shell.
type settings struct {
	Env      map[string]string `json:"env,omitempty"`
	Ignore   []string          `json:"ignore,omitempty"`
	ReadOnly bool              `json:"readOnly,omitempty"`
	Limits   spec.Limits       `json:"limits,omitzero"`
	Policy   shellPolicy       `json:"policy,omitzero"`
	Dialect  string            `json:"dialect,omitempty"` // of its tools, if it is for MCP
	Session  bool              `json:"session,omitempty"` // it expires early if it holds no changes
}

// A shellPolicy has no regular expressions, as compiling those takes memory that no quota covers.
type shellPolicy struct {
	Allow         []string `json:"allow,omitzero"`
	Block         []string `json:"block,omitzero"`
	Role          string   `json:"role,omitzero"`
	DryRun        bool     `json:"dryRun,omitzero"`
	CommonSecrets bool     `json:"commonSecrets,omitzero"`
}

const maxSettings = 64 << 10

// check refuses new settings that try to loosen the tenant's.
func (s settings) check(t *tenant) error {
	if _, raised := s.Limits.Within(t.limits); raised != "" {
		return badRequest(`"limits.%s" is above the tenant's limit, which a request can only lower`, raised)
	} else if slices.ContainsFunc(s.Ignore, func(pattern string) bool { return strings.HasPrefix(pattern, "!") }) {
		return badRequest(`"ignore" cannot have a negated pattern, which could show what the tenant's patterns hide`)
	} else if s.Dialect != "" && !slices.Contains(tool.Dialects(), s.Dialect) {
		return badRequest(`"dialect" must be one of %s`, strings.Join(tool.Dialects(), ", "))
	} else if data, _ := json.Marshal(s); len(data) > maxSettings {
		return tooLarge(maxSettings)
	}
	for _, pattern := range s.Ignore {
		if err := patternFault(pattern); err != nil {
			return badRequest(`"ignore": %v`, err)
		}
	}
	if _, err := policy.New(policy.Rules{Allow: s.Policy.Allow, Block: s.Policy.Block}); err != nil {
		return badRequest(`"policy": %v`, err)
	}
	return nil
}

func patternFault(pattern string) error {
	_, err := gitignore.Spell(pattern)
	return err
}

func ruleFault(entry string) error {
	_, err := policy.New(policy.Rules{Block: []string{entry}})
	return err
}

// withoutVoid drops the entries that can match nothing. New settings have none, but a stored shell's may.
func withoutVoid(entries []string, fault func(string) error) []string {
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return fault(entry) != nil })
}

// overhead estimates the memory of a shell with these settings that its budget does not cover.
func (s settings) overhead() int64 {
	const emptyShell, tools, perRule, perRuleByte = 16 << 10, 64 << 10, 512, 64
	size := emptyShell
	if s.Dialect != "" {
		size += tools
	}
	for _, rule := range slices.Concat(s.Ignore, s.Policy.Allow, s.Policy.Block) {
		size += perRule + perRuleByte*len(rule)
	}
	for name, value := range s.Env {
		size += 64 + 2*(len(name)+len(value))
	}
	return int64(size)
}

// limits returns the shell's, which are never above the tenant's.
func (s settings) limits(t *tenant) vsh.Limits {
	lower, _ := s.Limits.Within(t.limits)
	return lower.Config()
}

// config is made afresh each time that a shell is loaded, so that it follows the tenants file.
func (s settings) config(t *tenant) (config vsh.Config, err error) {
	config = t.config
	config.Limits = s.limits(t)
	config.Ignore, config.ReadOnly = slices.Concat(config.Ignore, withoutVoid(s.Ignore, patternFault)), config.ReadOnly || s.ReadOnly
	env, err := environment(s.Env)
	if err != nil {
		return config, err
	}
	config.Env = slices.Concat(config.Env, env)
	if p := s.Policy; !reflect.ValueOf(p).IsZero() {
		rules := policy.Rules{Role: p.Role, DryRun: p.DryRun, CommonSecrets: p.CommonSecrets}
		rules.Allow = withoutVoid(p.Allow, ruleFault)
		rules.Block = withoutVoid(p.Block, ruleFault)
		if config.Policy, err = config.Policy.With(rules); err != nil {
			return config, badRequest(`"policy": %v`, err)
		}
	}
	return config, nil
}

// open checks the settings, and returns a new shell that has them.
func (s settings) open(t *tenant) (*vsh.Shell, error) {
	if err := s.check(t); err != nil {
		return nil, err
	}
	config, err := s.config(t)
	if err != nil {
		return nil, err
	}
	config.History = 0 // it is copied or dropped at once
	sh, err := vsh.New(config)
	if err != nil && !isBreach(err) {
		return nil, badRequest("%s", message(err))
	}
	return sh, err
}

func environment(variables map[string]string) ([]string, error) {
	env, err := spec.Environment(variables)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	return env, nil
}

// open is settings.open for a shell that lasts as long as the call.
func (c *call) open(s settings) (*vsh.Shell, error) {
	if err := c.charge(min(s.overhead(), 256*maxSettings)); err != nil { // larger settings are refused
		return nil, err
	}
	return s.open(c.tenant)
}
