package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

type policyFlags struct {
	rules   policy.Rules
	files   []string
	journal string
}

// configFile is what --config reads.
type configFile struct {
	policy.Rules
	JournalPath string   `json:"journal"` // relative to the file
	Ignore      []string `json:"ignore"`
	ReadOnly    bool     `json:"readOnly"`
}

func (p *policyFlags) declare(f *pflag.FlagSet) {
	f.StringArrayVar(&p.rules.Allow, "allow", nil, "run only commands that start with `PREFIX` (repeatable)")
	f.StringArrayVar(&p.rules.Block, "block", nil, "refuse commands that start with `PREFIX` (repeatable)")
	f.StringVar(&p.rules.Role, "role", "", "run only what `ROLE` may: explorer, planner, reviewer, builder, debugger or lead")
	f.BoolVar(&p.rules.DryRun, "dry-run", false, "check the script against the policy, and do not run it")
	f.StringVar(&p.journal, "journal", "", "append a record of each run to `FILE`")
	f.StringArrayVar(&p.files, "config", nil, "also apply the policy in the JSON `FILE` (repeatable)")
}

// apply gives the configuration the policy of each file and of the flags. A command must pass them all.
func (p *policyFlags) apply(c *vsh.Config) error {
	for _, name := range p.files {
		if err := applyFile(c, name); err != nil {
			return fmt.Errorf("--config %s: %w", name, err)
		}
	}
	return addRules(c, p.rules, p.journal)
}

func applyFile(c *vsh.Config, name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return fmt.Errorf("%s", proc.Reason(err))
	}
	var file configFile
	if err := jsonc.DecodeStrict(data, &file); err != nil {
		return err
	}
	if file.JournalPath != "" && !filepath.IsAbs(file.JournalPath) {
		file.JournalPath = filepath.Join(filepath.Dir(name), file.JournalPath)
	}
	c.Ignore, c.ReadOnly = append(c.Ignore, file.Ignore...), c.ReadOnly || file.ReadOnly
	return addRules(c, file.Rules, file.JournalPath)
}

// addRules leaves the journal open until the program ends. Each record is synced as it is written.
func addRules(c *vsh.Config, rules policy.Rules, journal string) (err error) {
	if journal != "" {
		if rules.Journal, err = policy.OpenJournal(journal); err != nil {
			return fmt.Errorf("journal: %w", err)
		}
	}
	if !reflect.ValueOf(rules).IsZero() {
		c.Policy, err = c.Policy.With(rules)
	}
	return err
}
