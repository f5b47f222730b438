package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
)

// policyFiles are the layers of policy that lie under the spec's own. A command must pass them all.
type policyFiles struct {
	names   []string
	journal string
	layers  []policyFile
}

// A policyFile is what --config reads.
type policyFile struct {
	policy.Rules
	JournalPath string   `json:"journal"` // relative to the file
	Ignore      []string `json:"ignore"`
	HideSecrets bool     `json:"hideSecrets"`
	ReadOnly    bool     `json:"readOnly"`

	flag string // that gave it, for messages
}

func (p *policyFiles) declare(f *pflag.FlagSet) {
	f.StringVar(&p.journal, "journal", "", "append a record of each run to `FILE`")
	f.Func("config", "also apply the policy in the JSON `FILE` (repeatable)", appendTo(&p.names))
}

// read reads the files, and gives s their rules for the filesystem.
func (p *policyFiles) read(s *spec.Spec) error {
	for _, name := range p.names {
		file := policyFile{flag: "--config " + name}
		if err := file.read(name); err != nil {
			return fmt.Errorf("%s: %w", file.flag, err)
		}
		s.Ignore = append(s.Ignore, file.Ignore...)
		s.HideSecrets = s.HideSecrets || file.HideSecrets
		s.ReadOnly = s.ReadOnly || file.ReadOnly
		p.layers = append(p.layers, file)
	}
	p.layers = append(p.layers, policyFile{flag: "--journal", JournalPath: p.journal})
	return nil
}

func (f *policyFile) read(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return errors.New(proc.Reason(err))
	}
	if err := jsonc.DecodeStrict(data, f); err != nil {
		return err
	}
	if f.JournalPath != "" && !filepath.IsAbs(f.JournalPath) {
		f.JournalPath = filepath.Join(filepath.Dir(name), f.JournalPath)
	}
	return nil
}

// open compiles the layers. Their journals stay open until the program ends; each record is synced as it is written.
func (p *policyFiles) open() (combined *policy.Policy, err error) {
	for _, layer := range p.layers {
		if layer.JournalPath != "" {
			layer.Journal, err = policy.OpenJournal(layer.JournalPath)
		}
		if err == nil && !reflect.ValueOf(layer.Rules).IsZero() {
			combined, err = combined.With(layer.Rules)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", layer.flag, err)
		}
	}
	return combined, nil
}
