// Package policy decides what a shell may run, hides secrets in its output, and keeps a journal.
//
//	p, err := policy.New(policy.Rules{Block: []string{"rm -rf", "git push"}})
//	sh, err := vsh.New(vsh.Config{Policy: p})
//
// The shell asks twice: before a run about every command that can be read from the script, and
// again about each command as it starts, when its name and arguments are certain.
package policy

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/vfs"
)

// Rules are the settings of a policy. The zero Rules permit everything.
type Rules struct {
	// Allow and AllowPatterns, unless both are nil, list all that may run: a command must start
	// with the words of an entry, or match a regular expression. The builtins that change only
	// the shell's own state need no entry, except that empty lists permit nothing at all.
	Allow         []string `json:"allow,omitzero"`
	AllowPatterns []string `json:"allowPatterns,omitzero"`
	// Block and BlockPatterns win over those. An entry of Block also matches with its options
	// reordered, split or joined, and with other options between its words.
	Block         []string `json:"block,omitempty"`
	BlockPatterns []string `json:"blockPatterns,omitempty"`
	// BlockText holds regular expressions that the text of a script must not match.
	BlockText []string `json:"blockText,omitempty"`

	// Role is one of Roles, and limits the tier of what may run. Tiers is DefaultTiers unless it is set.
	Role  string  `json:"role,omitempty"`
	Tiers []Class `json:"tiers,omitempty"`

	// DryRun checks each script and does not run it.
	DryRun bool `json:"dryRun,omitempty"`

	// Secrets holds regular expressions for what is replaced in output: the whole match, or the
	// group named "secret" if there is one. In them ^ and $ are the ends of a line.
	// CommonSecrets adds those for well-known credentials.
	Secrets       []string `json:"secrets,omitempty"`
	CommonSecrets bool     `json:"commonSecrets,omitempty"`
	// DropEnv names passed-in variables that scripts do not get, unless KeepEnv names them too.
	// Names may have wildcards, and letter case does not count.
	DropEnv []string `json:"dropEnv,omitempty"`
	KeepEnv []string `json:"keepEnv,omitempty"`

	// Approve sees each script that the lists permit before it runs, and Review sees what it
	// changed, if anything, before that is written anywhere. An error refuses the run. Both are
	// called in the shell's turn, so they may read its files and diff, but not run or commit.
	Approve func(ctx context.Context, script string) error                       `json:"-"`
	Review  func(ctx context.Context, script string, changes []vfs.Change) error `json:"-"`

	Journal *Journal `json:"-"`
}

// A Policy is compiled rules. It is safe for concurrent use by any number of shells, and a nil one permits everything.
type Policy struct {
	layers  []*layer
	secrets []*secret
	sieve   *sieve
}

// A layer is one set of rules. A command must pass every layer.
type layer struct {
	Rules
	allow, block                            map[string][]prefix // by the command's name
	allowPatterns, blockPatterns, blockText []*pattern
	tiers                                   tierTable
	highest                                 Tier
}

// New compiles rules.
func New(rules Rules) (*Policy, error) { return (*Policy)(nil).With(rules) }

// With returns a policy that applies p and also rules. It can only be stricter than p.
func (p *Policy) With(rules Rules) (*Policy, error) {
	l := &layer{Rules: rules, highest: Roles()[rules.Role]}
	var errs [8]error
	var secrets []*secret
	l.allow, errs[0] = parsePrefixes("allow", rules.Allow)
	l.block, errs[1] = parsePrefixes("block", rules.Block)
	l.allowPatterns, errs[2] = compilePatterns("allowPatterns", rules.AllowPatterns)
	l.blockPatterns, errs[3] = compilePatterns("blockPatterns", rules.BlockPatterns)
	l.blockText, errs[4] = compilePatterns("blockText", rules.BlockText)
	l.tiers, errs[5] = compileTiers(rules.Role, rules.Tiers)
	secrets, errs[6] = compileSecrets(rules.Secrets)
	for _, name := range slices.Concat(rules.DropEnv, rules.KeepEnv) {
		if _, err := path.Match(name, ""); err != nil {
			errs[7] = fmt.Errorf("the variable pattern %q is malformed", name)
		}
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	if rules.CommonSecrets {
		secrets = append(secrets, commonSecrets()...)
	}
	if p == nil {
		p = &Policy{}
	}
	secrets = slices.Concat(p.secrets, secrets)
	return &Policy{append(slices.Clip(p.layers), l), secrets, newSieve(secrets)}, nil
}

func (p *Policy) all() []*layer {
	if p == nil {
		return nil
	}
	return p.layers
}

// DryRun reports whether scripts are checked but not run.
func (p *Policy) DryRun() bool {
	return slices.ContainsFunc(p.all(), func(l *layer) bool { return l.DryRun })
}

// ReadOnly reports whether a role forbids changes to the workspace.
func (p *Policy) ReadOnly() bool {
	return slices.ContainsFunc(p.all(), func(l *layer) bool { return l.highest == ReadOnly })
}

// Describe returns a sentence for each rule that a model should know of.
func (p *Policy) Describe() (sentences []string) {
	list := func(entries ...[]string) string { return "`" + strings.Join(slices.Concat(entries...), "`, `") + "`." }
	for _, l := range p.all() {
		if len(l.Allow)+len(l.AllowPatterns) > 0 {
			sentences = append(sentences, "Only these commands may run, besides builtins such as cd and test: "+list(l.Allow, l.AllowPatterns))
		} else if l.hasAllowList() {
			sentences = append(sentences, "No command may run.")
		}
		if len(l.Block)+len(l.BlockPatterns) > 0 {
			sentences = append(sentences, "These commands are refused: "+list(l.Block, l.BlockPatterns))
		}
		if l.highest == ReadOnly {
			sentences = append(sentences, "Only read-only commands may run.")
		}
		if l.DryRun {
			sentences = append(sentences, "Commands are checked, but not run.")
		}
	}
	return sentences
}

// FilterEnv returns the NAME=value entries that scripts may have.
func (p *Policy) FilterEnv(env []string) []string {
	for _, l := range p.all() {
		if len(l.DropEnv) > 0 {
			env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
				name, _, _ := strings.Cut(entry, "=")
				return matchesName(l.DropEnv, name) && !matchesName(l.KeepEnv, name)
			})
		}
	}
	return env
}

func matchesName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToUpper(pattern), strings.ToUpper(name))
		return matched
	})
}

// Approve asks the hooks whether a script may run.
func (p *Policy) Approve(ctx context.Context, script string) *Refusal {
	for _, l := range p.all() {
		if l.Approve == nil {
			continue
		} else if err := l.Approve(ctx, script); err != nil {
			return p.Refuse(script, NotApproved, err.Error())
		}
	}
	return nil
}

// Review asks the hooks whether the changes of a run may stand.
func (p *Policy) Review(ctx context.Context, script string, changes []vfs.Change) *Refusal {
	for _, l := range p.all() {
		if l.Review == nil || len(changes) == 0 {
			continue
		} else if err := l.Review(ctx, script, changes); err != nil {
			return p.Refuse(script, NotApproved, err.Error())
		}
	}
	return nil
}

// A Kind is the sort of rule that made a refusal.
type Kind string

// The kinds of refusal.
const (
	NotAllowed  Kind = "allow"
	Blocked     Kind = "block"
	AboveTier   Kind = "tier"
	NotApproved Kind = "approval"
)

// A Refusal says what was refused and why. It holds no secrets that the policy knows.
type Refusal struct {
	Command string `json:"command"`
	Kind    Kind   `json:"kind"`
	Rule    string `json:"rule,omitempty"` // the entry that blocks, or the reason
}

// Refuse returns a refusal of a command, which it redacts and shortens.
func (p *Policy) Refuse(command string, kind Kind, rule string) *Refusal {
	return &Refusal{shorten(p.Redact(command), 500), kind, p.Redact(rule)}
}

func (r *Refusal) Error() string {
	reason := r.Rule
	switch r.Kind {
	case NotAllowed:
		reason = "it is not on the allow list"
	case Blocked:
		reason = "it matches the block rule `" + r.Rule + "`"
	case NotApproved:
		reason = "it was not approved: " + r.Rule
	}
	return "policy refused `" + r.Command + "`: " + reason
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
