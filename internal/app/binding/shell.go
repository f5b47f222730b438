package binding

import (
	"bytes"
	"errors"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/spec"
	"github.com/vsh/vsh/internal/app/wire"
	"github.com/vsh/vsh/vfs"
)

// An openShell is a shell with the workspace that it was given as data, which is nil for a real folder.
type openShell struct {
	*vsh.Shell
	files *memoryFiles
}

func (sh openShell) serve(t *Table, c *Call) (any, error) {
	switch c.Method {
	case "run":
		return sh.run(c)
	case "changes":
		return append([]vfs.Change{}, sh.Changes()...), nil
	case "diff":
		return sh.diff(c)
	case "complete":
		return sh.complete(c)
	case "cwd":
		return sh.Dir(), nil
	case "status":
		status, err := sh.Status()
		if err != nil {
			return nil, err
		}
		return struct {
			*vsh.Status
			Text string `json:"text"`
		}{status, status.String()}, nil
	case "history":
		return sh.History(), nil
	case "undo":
		return sh.undo(c)
	case "commit", "discard":
		return sh.settle(c)
	case "fork":
		fork, err := sh.Fork()
		if err != nil {
			return nil, err
		}
		return t.add(openShell{fork, sh.files}), nil
	case "save":
		return sh.save()
	case "close":
		return nil, sh.Close()
	}
	return serveFiles(c, sh.FS())
}

func (sh openShell) run(c *Call) (any, error) {
	var params struct {
		Script, Cwd      string
		Env              map[string]string
		Timeout          spec.Duration
		Merged, Isolated bool
		Terminal         *terminalSize
	}
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	env, err := spec.Environment(params.Env)
	if err != nil {
		return nil, badRequest(err)
	}
	options := []vsh.RunOption{vsh.Dir(params.Cwd), vsh.Env(env...), vsh.Stdout(c.Stdout), vsh.Stderr(c.Stderr)}
	if c.Data != nil {
		options = append(options, vsh.Stdin(bytes.NewReader(c.Data)))
	}
	if params.Timeout != 0 {
		options = append(options, vsh.Timeout(time.Duration(params.Timeout)))
	}
	if params.Merged {
		options = append(options, vsh.Merged())
	}
	if params.Terminal != nil {
		options = append(options, vsh.Terminal(*params.Terminal))
	}
	if params.Isolated {
		options = append(options, vsh.Isolated())
	}
	result, err := sh.Run(c.Context, params.Script, options...)
	if err != nil {
		return nil, err
	}
	return wire.NewResult(result), nil
}

func (sh openShell) undo(c *Call) (any, error) {
	var params struct{ Count int }
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	if params.Count < 1 {
		return nil, badRequest(errors.New("count must be 1 or more"))
	}
	return sh.Undo(params.Count)
}

func (sh openShell) settle(c *Call) (any, error) {
	var params struct{ Paths []string }
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	if c.Method == "discard" {
		return nil, sh.Discard(params.Paths...)
	}
	report, err := sh.Commit(params.Paths...)
	report.Written = append([]vfs.Change{}, report.Written...)
	return report, err
}

func (sh openShell) save() ([]byte, error) {
	var state bytes.Buffer
	if err := saveCommitted(&state, sh.files); err != nil {
		return nil, err
	}
	_, err := sh.Save(&state)
	return state.Bytes(), err
}
