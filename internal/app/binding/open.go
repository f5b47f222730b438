package binding

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/tool"
	"github.com/vsh/vsh/vfs"
)

// A Caller is the other language, as one shell and its forks see it.
type Caller interface {
	// Parts returns what the platform adds to a Spec.
	Parts(spec.Spec) (spec.Parts, error)
	// Content returns a given file's bytes. For a lazy one it may wait, until ctx ends.
	Content(ctx context.Context, file GivenFile) ([]byte, error)
	// StartCommand starts one of the caller's commands, which then calls the methods of the
	// process that has the handle. What it returns tells the command that it has been killed.
	StartCommand(handle int, invocation Invocation) (kill func())
}

// defaultHistory is less than the program's, as a saved shell includes it and passes through the caller's memory.
const defaultHistory = 32 << 20

// An opening is a Spec, and a description of the things that the Caller has.
type opening struct {
	Spec         spec.Spec
	Files        []GivenFile
	MemoryMounts []struct {
		Path     string
		ReadOnly bool
		Files    []GivenFile
	}
	Commands  []string
	NoHistory bool // which a Spec cannot say, as it is the default there

	// These are for tools.
	Dialect      string
	Settings     json.RawMessage
	AllowCommit  bool
	WriteThrough bool
}

// open makes a shell or a set of tools. The call's data, if it has any, is a saved shell to start from.
func (t *Table) open(c *Call) (handle int, err error) {
	var o opening
	if err := c.decode(&o); err != nil {
		return 0, err
	}
	config, err := t.config(o, c.Caller)
	if err != nil {
		return 0, badRequest(err)
	}
	var opened object
	if c.Method == "openTools" {
		opened, err = newTools(o, config, c.Data)
	} else {
		opened, err = newShell(config, c.Data)
	}
	if err != nil {
		return 0, badRequest(err)
	}
	return t.add(opened), nil
}

func (t *Table) config(o opening, caller Caller) (config vsh.Config, err error) {
	parts, err := caller.Parts(o.Spec)
	if err != nil {
		return config, err
	}
	base := &parts.Base
	if !o.NoHistory {
		base.History = defaultHistory
	}
	base.Commands = map[string]proc.Command{}
	for _, name := range o.Commands {
		base.Commands[name] = t.command(name, caller)
	}
	if o.Spec.Workspace == "" {
		base.Workspace, err = newMemoryFiles(o.Files, caller, o.Spec.Deterministic)
		if err != nil {
			return config, err
		}
	} else if len(o.Files) > 0 {
		return config, errors.New("give files or a workspace, not both")
	}
	for _, mount := range o.MemoryMounts {
		source, err := newMemoryFiles(mount.Files, caller, o.Spec.Deterministic)
		if err != nil {
			return config, err
		}
		base.Mounts = append(base.Mounts, vfs.Mount{Path: mount.Path, Source: source, ReadOnly: mount.ReadOnly, Scratch: true})
	}
	return spec.Build(o.Spec, parts)
}

func newShell(config vsh.Config, saved []byte) (sh openShell, err error) {
	sh.files, _ = config.Workspace.(*memoryFiles)
	if saved == nil {
		sh.Shell, err = vsh.New(config)
		return sh, err
	}
	state, err := restoreCommitted(saved, sh.files)
	if err != nil {
		return sh, fmt.Errorf("%w: %w", vsh.ErrBadState, err)
	}
	sh.Shell, err = vsh.Load(bytes.NewReader(state), config)
	return sh, err
}

func newTools(o opening, config vsh.Config, saved []byte) (tools openTools, err error) {
	tools.files, _ = config.Workspace.(*memoryFiles)
	config.WriteThrough = o.WriteThrough
	options := tool.Options{
		Shell:       config,
		Path:        o.Spec.Workspace,
		Overlay:     !o.WriteThrough,
		AllowCommit: o.AllowCommit,
		Offline:     o.Spec.IsOffline(),
	}
	tools.Set, err = tool.Open(o.Dialect, options, o.Settings)
	if err != nil || saved == nil {
		return tools, err
	}
	err = tools.WithShell(func(sh *vsh.Shell) error { return becomeSaved(sh, config, saved) })
	if err != nil {
		return tools, errors.Join(err, tools.Close())
	}
	return tools, nil
}

// becomeSaved gives a dialect's shell, which has rules of its own, the files and state of a saved one.
func becomeSaved(sh *vsh.Shell, config vsh.Config, saved []byte) error {
	config.Dir = sh.Dir()
	config.WriteThrough = false
	loaded, err := newShell(config, saved)
	if err != nil {
		return err
	}
	defer func() { _ = loaded.Close() }()
	whole, _, err := loaded.Delta(nil)
	if err != nil {
		return err
	}
	return sh.Apply(whole)
}
