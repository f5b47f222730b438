package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vsh/vsh/policy"
)

// Declarations returns the set's tools as a provider's request lists them under "tools". The
// providers are "anthropic", "openai" (the Responses API), "openai-chat", "gemini" and "ollama".
func (s *Set) Declarations(provider string) (json.RawMessage, error) {
	type object = map[string]any
	var list []object
	for _, t := range s.tools {
		declaration := object{"name": t.Name, "description": t.Description}
		switch provider {
		case "anthropic":
			declaration["input_schema"] = t.Input
		case "openai":
			declaration["type"], declaration["parameters"], declaration["strict"] = "function", t.Input, false
		case "openai-chat", "ollama":
			declaration["parameters"] = t.Input
			declaration = object{"type": "function", "function": declaration}
		case "gemini":
			if len(t.Input.Properties) > 0 {
				declaration["parameters"] = t.Input
			}
		default:
			return nil, fmt.Errorf("%q is not a provider: anthropic, openai, openai-chat, gemini or ollama", provider)
		}
		list = append(list, declaration)
	}
	if provider == "gemini" {
		list = []object{{"functionDeclarations": list}}
	}
	return json.Marshal(list)
}

// AnthropicBash declares Anthropic's own bash tool, which Set.Anthropic answers for vsh's dialect.
const AnthropicBash = `{"type":"bash_20250124","name":"bash"}`

// Anthropic answers a tool_use block with its tool_result block. It is an error only if the block is not one.
func (s *Set) Anthropic(ctx context.Context, toolUse []byte) (json.RawMessage, error) {
	var use struct {
		Type, ID, Name string
		Input          json.RawMessage
	}
	if err := json.Unmarshal(toolUse, &use); err != nil {
		return nil, fmt.Errorf("reading a tool_use block: %w", err)
	} else if use.Type != "tool_use" || use.ID == "" {
		return nil, errors.New("want a block of type tool_use, with an id")
	}
	var input map[string]any
	_ = json.Unmarshal(use.Input, &input) // Call says what is wrong with it
	restart, given := input["restart"].(bool)
	if given && use.Name == "bash" {
		delete(input, "restart")
		use.Input, _ = json.Marshal(input)
	}
	var result Result
	if restart && use.Name == "bash" {
		result = s.inTurn(ctx, policy.Caller{}, s.restart)
	} else {
		result = s.Call(ctx, use.Name, use.Input)
	}
	return json.Marshal(map[string]any{"type": "tool_result", "tool_use_id": use.ID, "content": result.Text, "is_error": result.IsError})
}

func (s *Set) restart(context.Context) Result {
	if err := s.sh.Restart(); err != nil {
		return failure("%v", err)
	}
	return Result{Text: "tool has been restarted."}
}
