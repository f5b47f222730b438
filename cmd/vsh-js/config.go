//go:build js

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/tool"
	"github.com/vsh/vsh/vfs"
)

// options is ShellOptions of src/types.ts, with the files and functions taken out into hooks.
type options struct {
	Files, Commands, Ignore []string
	Folder, Dir             string
	Env                     map[string]string
	ReadOnly, Deterministic bool
	Seed                    uint64
	Policy                  *policy.Rules
	Limits                  struct {
		TimeoutMs, JobLifetimeMs              float64
		Memory, Steps, Disk, Entries          int64
		Processes, Depth, Descriptors, Output int
	}
}

func (c *call) open() (any, error) {
	var params struct {
		Options     options
		Dialect     string
		Settings    json.RawMessage
		AllowCommit bool
	}
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	config, err := c.config(params.Options)
	if err != nil {
		return nil, argumentError{err}
	}
	var opened any
	switch c.method {
	case "create":
		opened, err = vsh.New(config)
	case "load":
		opened, err = vsh.Load(bytes.NewReader(c.data), config)
	default:
		var set toolSet
		set.Set, err = tool.Open(params.Dialect, tool.Options{Shell: config, Overlay: true, AllowCommit: params.AllowCommit}, params.Settings)
		opened = set
	}
	if err != nil {
		return nil, argumentError{err}
	}
	return register(opened), nil
}

func (c *call) config(o options) (config vsh.Config, err error) {
	l := o.Limits
	config = vsh.Config{
		Dir: o.Dir, Ignore: o.Ignore, ReadOnly: o.ReadOnly, Env: entries(o.Env), Deterministic: o.Deterministic, Seed: o.Seed,
		Commands: map[string]proc.Command{},
		Limits: vsh.Limits{
			Timeout: duration(l.TimeoutMs), JobLifetime: duration(l.JobLifetimeMs), Memory: l.Memory, Steps: l.Steps, Disk: l.Disk,
			Entries: l.Entries, Processes: l.Processes, Depth: l.Depth, Descriptors: l.Descriptors, Output: l.Output,
		},
	}
	for _, name := range o.Commands {
		config.Commands[name] = command(name, c.hooks)
	}
	if o.Policy != nil {
		if config.Policy, err = policy.New(*o.Policy); err != nil {
			return config, err
		}
	}
	switch {
	case o.Folder == "":
		config.Workspace, err = c.workspace(o.Files)
	case len(o.Files) > 0:
		err = errors.New("give files or a folder, not both")
	default:
		config.Workspace = vfs.Dir(o.Folder)
	}
	return config, err
}

func (c *call) workspace(names []string) (afero.Fs, error) {
	files, contents := afero.NewMemMapFs(), c.hooks.Get("contents")
	given := map[string]bool{}
	for _, name := range names {
		given[name] = true
	}
	for i, name := range names {
		if !fs.ValidPath(name) || name == "." || slices.Contains([]byte(name), 0) {
			return nil, fmt.Errorf("files: %q is not a plain path relative to the workspace", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if given[dir] {
				return nil, fmt.Errorf("files: %q is both a file and a folder", dir)
			}
		}
		if err := errors.Join(files.MkdirAll(path.Dir("/"+name), 0o755), afero.WriteFile(files, "/"+name, toGo(contents.Index(i)), 0o644)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func entries(env map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

func duration(ms float64) time.Duration {
	const century = 3e12
	return time.Duration(max(-1, min(ms, century)) * float64(time.Millisecond))
}
