package spec

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/packs"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
	"github.com/vsh/vsh/wasm"
)

// Parts are what a front end gives a shell that plain data cannot hold.
type Parts struct {
	// Base is what the Spec is added to. Its commands win over those that the Spec brings, and its policy still holds.
	Base vsh.Config
	// Modules runs WASI modules. If it is nil, the process's shared runtime does.
	Modules *wasm.Runtime
	// OpenPack opens an entry of Spec.Packs. If it is nil, the entries are folders.
	OpenPack func(location string) (*wasm.Pack, error)
	// Warn is told of an installed pack that cannot be read. If it is nil, that is an error.
	Warn func(error)

	networkParts
}

// A builder is a configuration under construction. It shares no list or map with Parts.Base.
type builder struct {
	Spec
	parts  Parts
	config vsh.Config
}

// Build checks a Spec, and returns the configuration of its shells.
func Build(s Spec, parts Parts) (vsh.Config, error) {
	b := &builder{Spec: s, parts: parts, config: parts.Base}
	b.config.Commands = map[string]proc.Command{}
	steps := []func() error{
		s.Validate,
		b.addFiles,
		b.addSettings,
		b.addPolicy,
		// Of two commands with one name, the later wins.
		b.addPacks,
		b.addHost,
		b.addNetwork,
		b.addGit,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return vsh.Config{}, err
		}
	}
	maps.Copy(b.config.Commands, parts.Base.Commands)
	return b.config, nil
}

func (b *builder) addFiles() error {
	c := &b.config
	if b.Workspace != "" {
		c.Workspace = vfs.Dir(b.Workspace)
	}
	c.Dir = cmp.Or(b.Dir, c.Dir)
	fromFiles, err := b.readIgnoreFiles()
	if err != nil {
		return err
	}
	c.Ignore = slices.Concat(fromFiles, c.Ignore, b.Ignore)
	c.HideSecrets = c.HideSecrets || b.HideSecrets
	c.ReadOnly = c.ReadOnly || b.ReadOnly
	c.Mounts = slices.Clone(c.Mounts)
	for _, mount := range b.Mounts {
		c.Mounts = append(c.Mounts, vfs.Mount{Source: vfs.Dir(mount.Source), Path: mount.Path, ReadOnly: mount.ReadOnly})
	}
	return nil
}

func (b *builder) addSettings() error {
	c := &b.config
	c.Limits = b.Limits.Or(LimitsOf(c.Limits)).Config()
	c.Deterministic = c.Deterministic || b.Deterministic
	c.History = cmp.Or(int64(b.History), c.History)
	c.Seed = cmp.Or(b.Seed, c.Seed)
	env, err := Environment(b.Env)
	c.Env = slices.Concat(c.Env, env)
	return err
}

// addPolicy adds no layer for zero rules, as a shell without a policy is quicker.
func (b *builder) addPolicy() (err error) {
	if !reflect.ValueOf(b.Policy).IsZero() {
		b.config.Policy, err = b.config.Policy.With(b.Policy)
	}
	return err
}

func (b *builder) addPacks() error {
	modules := b.parts.Modules
	if modules == nil {
		modules = packs.SharedRuntime()
	}
	b.config.Loaders = append(slices.Clone(b.config.Loaders), modules)
	chosen, err := b.openPacks()
	for _, pack := range chosen {
		maps.Copy(b.config.Commands, pack.Commands(modules))
		b.config.Mounts = append(b.config.Mounts, pack.Mounts()...)
	}
	return err
}

func (b *builder) openPacks() (opened []*wasm.Pack, err error) {
	if b.Packs == nil {
		opened, err = packs.Installed()
		if err != nil && b.parts.Warn != nil {
			b.parts.Warn(err)
			return opened, nil
		}
		return opened, err
	}
	open := b.parts.OpenPack
	if open == nil {
		open = packs.Open
	}
	for _, location := range b.Packs {
		pack, err := open(location)
		if err != nil {
			return nil, fmt.Errorf("cannot load the tool pack %s: %w", location, err)
		}
		opened = append(opened, pack)
	}
	return opened, nil
}
