// Package mcp serves a set of tools over the Model Context Protocol.
package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/tool"
)

// NewServer returns a server of the set's tools, for any transport. Closing the set is left to the caller.
func NewServer(set *tool.Set) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "vsh", Version: proc.Version}, nil)
	for _, t := range set.Tools() {
		server.AddTool(describe(t), func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			result := set.Call(ctx, t.Name, request.Params.Arguments)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: result.Text}}, StructuredContent: result.Structured, IsError: result.IsError}, nil
		})
	}
	return server
}

func describe(t tool.Tool) *sdk.Tool {
	described := &sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Input,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly, DestructiveHint: new(t.Risk == "high")},
		Meta:        sdk.Meta{"riskLevel": t.Risk, "requiresApproval": t.NeedsApproval}}
	if t.Output != nil {
		described.OutputSchema = t.Output
	} else { // the protocol's own field is for objects
		described.Meta["outputSchema"] = tool.Schema{Type: "string"}
	}
	if t.RiskTags != nil {
		described.Meta["riskTags"] = t.RiskTags
	}
	if t.Scope != "" {
		described.Meta["requiredScope"], described.Meta["policyMode"] = t.Scope, t.Mode
	}
	return described
}
