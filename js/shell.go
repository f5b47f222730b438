//go:build js

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall/js"
	"time"
	"unicode/utf8"

	"github.com/spf13/afero"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/wire"
	"github.com/vsh/vsh/tool"
	"github.com/vsh/vsh/vfs"
)

func (c *call) onShell(sh *vsh.Shell) (any, error) {
	switch c.method {
	case "run":
		return c.run(sh)
	case "changes":
		return append([]vfs.Change{}, sh.Changes()...), nil
	case "diff":
		var patch strings.Builder
		notes, err := sh.Diff(&patch)
		if !utf8.ValidString(patch.String()) {
			notes = append(notes, "some text is not UTF-8, so the patch has U+FFFD in its place")
		}
		return map[string]any{"patch": patch.String(), "notes": append([]string{}, notes...)}, err
	case "commit", "discard":
		var params struct{ Paths []string }
		if err := c.decode(&params); err != nil {
			return nil, err
		} else if c.method == "discard" {
			return nil, sh.Discard(params.Paths...)
		}
		report, err := sh.Commit(params.Paths...)
		report.Written = append([]vfs.Change{}, report.Written...)
		return report, err
	case "fork":
		fork, err := sh.Fork()
		if err != nil {
			return nil, err
		}
		return register(fork), nil
	case "save":
		var state bytes.Buffer
		_, err := sh.Save(&state)
		return state.Bytes(), err
	case "close":
		return nil, sh.Close()
	}
	return c.onFiles(sh.FS())
}

func (c *call) run(sh *vsh.Shell) (any, error) {
	var params struct {
		Script, Cwd      string
		Env              map[string]string
		Timeout          duration
		Merged, Isolated bool
	}
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	options := []vsh.RunOption{vsh.Dir(params.Cwd), vsh.Env(entries(params.Env)...)}
	if c.data != nil {
		options = append(options, vsh.Stdin(bytes.NewReader(c.data)))
	}
	if params.Timeout != 0 {
		options = append(options, vsh.Timeout(time.Duration(params.Timeout)))
	}
	if params.Merged {
		options = append(options, vsh.Merged())
	}
	if params.Isolated {
		options = append(options, vsh.Isolated())
	}
	if hook := c.hooks.Get("stdout"); hook.Truthy() {
		options = append(options, vsh.Stdout(stream{hook}))
	}
	if hook := c.hooks.Get("stderr"); hook.Truthy() {
		options = append(options, vsh.Stderr(stream{hook}))
	}
	result, err := sh.Run(c.ctx, params.Script, options...)
	switch {
	case err == nil:
		return wire.NewResult(result), nil
	case codeOf(err) == "io":
		return nil, argumentError{err} // Run fails only for the caller's faults
	}
	return nil, err
}

type stream struct{ hook js.Value }

func (s stream) Write(data []byte) (int, error) {
	s.hook.Invoke(toJS(data))
	return len(data), nil
}

func (c *call) onFiles(files afero.Fs) (any, error) {
	var params struct{ Path string }
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	switch c.method {
	case "readFile":
		return afero.ReadFile(files, params.Path)
	case "writeFile":
		if err := files.MkdirAll(path.Dir(params.Path), 0o755); err != nil {
			return nil, err
		}
		return nil, afero.WriteFile(files, params.Path, c.data, 0o644)
	case "remove":
		return nil, files.RemoveAll(params.Path)
	case "readDir":
		infos, err := afero.ReadDir(files, params.Path)
		list, types := []any{}, map[fs.FileMode]string{0: "file", fs.ModeDir: "folder", fs.ModeSymlink: "symlink"}
		for _, info := range infos {
			kind := cmp.Or(types[info.Mode().Type()], "other")
			list = append(list, map[string]any{"name": info.Name(), "type": kind, "size": info.Size(), "modified": info.ModTime()})
		}
		return list, err
	}
	return nil, fmt.Errorf("there is no method %q", c.method)
}

type toolSet struct{ *tool.Set }

func (c *call) onTools(set toolSet) (value any, err error) {
	switch c.method {
	case "tools":
		var list []any
		for _, t := range set.Tools() {
			list = append(list, map[string]any{"name": t.Name, "description": t.Description, "inputSchema": t.Input, "readOnly": t.ReadOnly})
		}
		return list, nil
	case "declarations", "call":
		var params struct {
			Name      string
			Arguments json.RawMessage
		}
		if err := c.decode(&params); err != nil {
			return nil, err
		}
		if c.method == "call" {
			result := set.Call(c.ctx, params.Name, params.Arguments)
			answer := map[string]any{"text": result.Text, "structured": result.Structured, "isError": result.IsError}
			if image := result.Image; image != nil {
				answer["image"] = map[string]any{"mimeType": image.MIMEType, "base64": image.Data}
			}
			return answer, c.ctx.Err()
		}
		if value, err = set.Declarations(params.Name); err != nil {
			return nil, argumentError{err}
		}
		return value, nil
	case "close":
		return nil, set.Close()
	}
	err = set.WithShell(func(sh *vsh.Shell) (err error) {
		value, err = c.onShell(sh)
		return err
	})
	return value, err
}
