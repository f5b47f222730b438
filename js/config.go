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
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/text/units"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/tool"
	"github.com/vsh/vsh/vfs"
)

// options is ShellOptions of src/types.ts, with the files and functions taken out into hooks.
type options struct {
	Files, Commands, Ignore, Packs []string
	Workspace, Dir                 string
	Env                            map[string]string
	ReadOnly, Deterministic        bool
	Seed                           uint64
	Policy                         *policy.Rules
	Limits                         struct {
		Timeout, JobLifetime                                                duration
		Memory, Steps, Disk, Entries, Processes, Depth, Descriptors, Output amount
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
		Commands: extraCommands(),
		Limits: vsh.Limits{
			Timeout: time.Duration(l.Timeout), JobLifetime: time.Duration(l.JobLifetime),
			Memory: int64(l.Memory), Steps: int64(l.Steps), Disk: int64(l.Disk), Entries: int64(l.Entries),
			Processes: int(l.Processes), Depth: int(l.Depth), Descriptors: int(l.Descriptors), Output: int(l.Output),
		},
	}
	if err := addWASI(&config, o.Packs); err != nil {
		return config, err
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
	case o.Workspace == "":
		config.Workspace, err = c.workspace(o.Files)
	case len(o.Files) > 0:
		err = errors.New("give files or a workspace, not both")
	default:
		config.Workspace = vfs.Dir(o.Workspace)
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

// A duration is a number of milliseconds, or text such as "30s".
type duration time.Duration

func (d *duration) UnmarshalJSON(data []byte) error {
	const century = 3e12
	if ms, err := strconv.ParseFloat(string(data), 64); err == nil {
		*d = duration(max(-1, min(ms, century)) * float64(time.Millisecond))
	} else if parsed, err := time.ParseDuration(strings.Trim(string(data), `"`)); err == nil {
		*d = duration(parsed)
	} else {
		return mistyped[duration](data)
	}
	return nil
}

// An amount is a count or a number of bytes, or text such as "64MiB".
type amount int64

func (a *amount) UnmarshalJSON(data []byte) error {
	n, ok := units.Size(strings.Trim(string(data), `"`))
	if *a = amount(n); !ok {
		return mistyped[amount](data)
	}
	return nil
}

// mistyped returns the kind of error to which encoding/json adds the field's name.
func mistyped[T any](data []byte) error {
	return &json.UnmarshalTypeError{Value: fmt.Sprintf("value: %.40s", data), Type: reflect.TypeFor[T]()}
}
