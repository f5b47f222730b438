package tool

import (
	"encoding/json"
	"fmt"
)

// Declarations returns the set's tools as a provider's request lists them under "tools". The
// providers are "anthropic", "openai" (the Responses API), "openai-chat", "gemini" and "ollama".
func (s *Set) Declarations(provider string) (json.RawMessage, error) {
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
