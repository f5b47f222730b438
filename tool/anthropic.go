package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/vsh/vsh/policy"
)

// These declare Anthropic's own tools, which Set.Anthropic answers for vsh's dialect.
const (
	AnthropicBash   = `{"type":"bash_20250124","name":"bash"}`
	AnthropicEditor = `{"type":"text_editor_20250728","name":"str_replace_based_edit_tool"}`
)

// Anthropic answers a tool_use block with its tool_result block. It is an error only if the block is not one.
func (s *Set) Anthropic(ctx context.Context, toolUse []byte) (json.RawMessage, error) {
	var use struct {
		Type, ID, Name string
		Input          json.RawMessage
	}
	if err := json.Unmarshal(toolUse, &use); err != nil {
		return nil, fmt.Errorf("reading a tool_use block: %w", err)
	}
	if use.Type != "tool_use" || use.ID == "" {
		return nil, errors.New("want a block of type tool_use, with an id")
	}
	var result Result
	switch {
	case use.Name == "bash":
		result = s.anthropicBash(ctx, use.Input)
	case !s.standIn && (use.Name == "str_replace_based_edit_tool" || use.Name == "str_replace_editor"):
		editor := Tool{Name: use.Name, Input: schemaOf(reflect.TypeFor[editorArgs]())}
		result = s.inTurn(ctx, policy.Caller{Tool: use.Name}, func(ctx context.Context) Result {
			return callWith(s, editor, s.anthropicEditor)(ctx, use.Input)
		})
	default:
		result = s.Call(ctx, use.Name, use.Input)
	}
	return json.Marshal(object{"type": "tool_result", "tool_use_id": use.ID, "content": anthropicContent(result), "is_error": result.IsError})
}

func anthropicContent(result Result) any {
	if result.Image == nil {
		return result.Text
	}
	source := object{"type": "base64", "media_type": result.Image.MIMEType, "data": result.Image.Data}
	return []object{{"type": "text", "text": result.Text}, {"type": "image", "source": source}}
}

func (s *Set) anthropicBash(ctx context.Context, data json.RawMessage) Result {
	var input object
	_ = json.Unmarshal(data, &input) // Call says what is wrong with it
	restart, given := input["restart"].(bool)
	if restart {
		return s.inTurn(ctx, policy.Caller{}, s.restart)
	}
	if given {
		delete(input, "restart")
		data, _ = json.Marshal(input)
	}
	return s.Call(ctx, "bash", data)
}

func (s *Set) restart(context.Context) Result {
	if err := s.sh.Restart(); err != nil {
		return failure("%v", err)
	}
	return Result{Text: "tool has been restarted."}
}

// editorArgs are those of all the editor's commands. Its older versions call insert_text new_str.
type editorArgs struct {
	Command    string `json:"command" enum:"view create str_replace insert"`
	Path       string `json:"path" min:"1"`
	ViewRange  []int  `json:"view_range,omitempty"`
	FileText   string `json:"file_text,omitempty"`
	Old        string `json:"old_str,omitempty"`
	New        string `json:"new_str,omitempty"`
	InsertLine int    `json:"insert_line,omitempty" min:"0"`
	InsertText string `json:"insert_text,omitempty"`
}

func (s *Set) anthropicEditor(ctx context.Context, args editorArgs) Result {
	given := func(name string) bool { return s.caller.Args[name] != nil }
	switch args.Command {
	case "view":
		return s.view(ctx, args)
	case "create":
		if !given("file_text") {
			return failure("create needs file_text.")
		}
		return s.writeFile(ctx, writeArgs{Path: args.Path, Content: args.FileText})
	case "str_replace":
		return s.editFile(ctx, editArgs{Path: args.Path, Old: args.Old, New: args.New})
	}
	if !given("insert_text") {
		args.InsertText = args.New
	}
	if !given("insert_line") || !given("insert_text") && !given("new_str") {
		return failure("insert needs insert_line and insert_text.")
	}
	return s.insertLines(ctx, args.Path, args.InsertLine, args.InsertText)
}

func (s *Set) view(ctx context.Context, args editorArgs) Result {
	const toTheEnd = -1
	read := readArgs{Path: args.Path}
	switch lines := args.ViewRange; {
	case len(lines) == 0:
	case len(lines) != 2 || lines[0] < 1 || lines[1] < lines[0] && lines[1] != toTheEnd:
		return failure("view_range must be the first and the last line, counting from 1; a last line of -1 is the end.")
	case lines[1] == toTheEnd:
		read.Offset = lines[0]
	default:
		read.Offset = lines[0]
		read.Limit = lines[1] - lines[0] + 1
	}
	return s.readFile(ctx, read)
}
