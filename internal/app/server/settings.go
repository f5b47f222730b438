package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/tool"
)

// An amount is a count or a number of bytes, written as 65536 or "64KiB". Zero is unset.
type amount int64

func (a *amount) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	n, ok := units.Size(text)
	if text == "null" {
		return nil
	} else if !ok || n <= 0 || n > 1<<50 || text[0] > '9' {
		return mistyped[amount](data)
	}
	*a = amount(n)
	return nil
}

// A duration is written as "30s". Zero is unset.
type duration time.Duration

func (d *duration) UnmarshalJSON(data []byte) error {
	parsed, err := time.ParseDuration(strings.Trim(string(data), `"`))
	if string(data) != "null" && (err != nil || parsed <= 0) {
		return mistyped[duration](data)
	}
	*d = duration(parsed)
	return nil
}

func (d duration) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).String()) }

// mistyped returns the kind of error to which encoding/json adds the field's name.
func mistyped[T any](data []byte) error {
	return &json.UnmarshalTypeError{Value: fmt.Sprintf("%.40s", data), Type: reflect.TypeFor[T]()}
}

type limits struct {
	Timeout   duration `json:"timeout,omitzero"`
	Memory    amount   `json:"memory,omitzero"`
	Disk      amount   `json:"disk,omitzero"`
	Entries   amount   `json:"entries,omitzero"`
	Processes amount   `json:"processes,omitzero"`
	Steps     amount   `json:"steps,omitzero"`
	Output    amount   `json:"output,omitzero"`
}

// orDefaults repeats the library's defaults, as a request is held to them too.
func (l limits) orDefaults() limits {
	return limits{cmp.Or(l.Timeout, duration(time.Minute)), cmp.Or(l.Memory, 512<<20), cmp.Or(l.Disk, 1<<30),
		cmp.Or(l.Entries, 500_000), cmp.Or(l.Processes, 256), l.Steps, cmp.Or(l.Output, 1<<20)}
}

// within returns the lower of each limit, and the name of one that l would have raised.
func (l limits) within(outer limits) (_ vsh.Limits, raised string) {
	lower := func(name string, own, most amount) int64 {
		if most != 0 && own > most {
			raised, own = name, most
		}
		return int64(cmp.Or(own, most))
	}
	result := vsh.Limits{
		Timeout: time.Duration(lower("timeout", amount(l.Timeout), amount(outer.Timeout))),
		Memory:  lower("memory", l.Memory, outer.Memory), Disk: lower("disk", l.Disk, outer.Disk), Entries: lower("entries", l.Entries, outer.Entries),
		Processes: int(lower("processes", l.Processes, outer.Processes)), Steps: lower("steps", l.Steps, outer.Steps), Output: int(lower("output", l.Output, outer.Output)),
	}
	return result, raised
}

// settings are what a request adds to its tenant's rules for one shell.
type settings struct {
	Env      map[string]string `json:"env,omitempty"`
	Ignore   []string          `json:"ignore,omitempty"`
	ReadOnly bool              `json:"readOnly,omitempty"`
	Limits   limits            `json:"limits,omitzero"`
	Policy   shellPolicy       `json:"policy,omitzero"`
	Dialect  string            `json:"dialect,omitempty"` // of its tools, if it is for MCP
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
	if _, raised := s.Limits.within(t.limits); raised != "" {
		return badRequest(`"limits.%s" is above the tenant's limit, which a request can only lower`, raised)
	} else if slices.ContainsFunc(s.Ignore, func(pattern string) bool { return strings.HasPrefix(pattern, "!") }) {
		return badRequest(`"ignore" cannot have a negated pattern, which could show what the tenant's patterns hide`)
	} else if s.Dialect != "" && !slices.Contains(tool.Dialects(), s.Dialect) {
		return badRequest(`"dialect" must be one of %s`, strings.Join(tool.Dialects(), ", "))
	} else if data, _ := json.Marshal(s); len(data) > maxSettings {
		return tooLarge(maxSettings)
	}
	return nil
}

// config is made afresh each time that a shell is loaded, so that it follows the tenants file.
func (s settings) config(t *tenant) (config vsh.Config, err error) {
	config = t.config
	config.Limits, _ = s.Limits.within(t.limits)
	config.Ignore, config.ReadOnly = slices.Concat(config.Ignore, s.Ignore), config.ReadOnly || s.ReadOnly
	env, err := environment(s.Env)
	if err != nil {
		return config, err
	}
	config.Env = slices.Concat(config.Env, env)
	if p := s.Policy; !reflect.ValueOf(p).IsZero() {
		rules := policy.Rules{Allow: p.Allow, Block: p.Block, Role: p.Role, DryRun: p.DryRun, CommonSecrets: p.CommonSecrets}
		if config.Policy, err = config.Policy.With(rules); err != nil {
			return config, badRequest(`"policy": %v`, err)
		}
	}
	return config, nil
}

// open checks the settings, and returns a new shell that has them.
func (s settings) open(t *tenant) (*vsh.Shell, error) {
	config, err := s.config(t)
	if err = cmp.Or(s.check(t), err); err != nil {
		return nil, err
	}
	sh, err := vsh.New(config)
	if err != nil && !isBreach(err) {
		return nil, badRequest("%s", message(err))
	}
	return sh, err
}

func environment(variables map[string]string) (env []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(variables[name], 0) {
			return nil, badRequest(`"env": %.40q is not a variable's name, or its value has a NUL`, name)
		}
		env = append(env, name+"="+variables[name])
	}
	return env, nil
}
