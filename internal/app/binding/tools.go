package binding

import (
	"encoding/json"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/tool"
)

// openTools has the methods of its shell too.
type openTools struct {
	*tool.Set
	files *memoryFiles
}

func (tools openTools) serve(t *Table, c *Call) (answer any, err error) {
	switch c.Method {
	case "tools":
		return tools.list(), nil
	case "declarations":
		return tools.declarations(c)
	case "call":
		return tools.call(c)
	case "close":
		return nil, tools.Close()
	}
	err = tools.WithShell(func(sh *vsh.Shell) (err error) {
		answer, err = openShell{sh, tools.files}.serve(t, c)
		return err
	})
	return answer, err
}

func (tools openTools) list() (list []any) {
	for _, t := range tools.Tools() {
		list = append(list, map[string]any{"name": t.Name, "description": t.Description, "inputSchema": t.Input, "readOnly": t.ReadOnly})
	}
	return list
}

func (tools openTools) declarations(c *Call) (any, error) {
	var params struct{ Name string }
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	declarations, err := tools.Declarations(params.Name)
	if err != nil {
		return nil, badRequest(err)
	}
	return declarations, nil
}

func (tools openTools) call(c *Call) (any, error) {
	var params struct {
		Name      string
		Arguments json.RawMessage
	}
	if err := c.decode(&params); err != nil {
		return nil, err
	}
	result := tools.Call(c.Context, params.Name, params.Arguments)
	answer := map[string]any{"text": result.Text, "structured": result.Structured, "isError": result.IsError}
	if result.Image != nil {
		answer["image"] = map[string]any{"mimeType": result.Image.MIMEType, "base64": result.Image.Data}
	}
	return answer, c.Context.Err()
}
