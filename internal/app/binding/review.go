package binding

import (
	"strings"

	"github.com/vsh/vsh"
)

// What a front end needs to show a shell to a person: its prompt, and its diff.

func isComplete(c *Call) (any, error) {
	var params struct{ Text string }
	err := c.decode(&params)
	return err == nil && vsh.IsComplete(params.Text), err
}

func (sh openShell) complete(c *Call) (any, error) {
	var params struct{ Line string }
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	return sh.Complete(c.Context, params.Line)
}

// diff gives text that JSON can carry, so a file that is not UTF-8 is a binary patch.
func (sh openShell) diff(c *Call) (any, error) {
	var params struct {
		Paths   []string
		Visible bool
	}
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	options := []vsh.DiffOption{vsh.UTF8(), vsh.Only(params.Paths...)}
	if params.Visible {
		options = append(options, vsh.Visible())
	}
	var patch strings.Builder
	notes, err := sh.Diff(&patch, options...)
	return map[string]any{"patch": patch.String(), "notes": append([]string{}, notes...)}, err
}

// A terminalSize stands for a terminal that scripts only write to.
type terminalSize struct{ Columns, Rows int }

func (t terminalSize) Size() (columns, rows int) { return max(t.Columns, 1), max(t.Rows, 1) }
func (terminalSize) Raw() (restore func())       { return func() {} }
