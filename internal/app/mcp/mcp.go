// Package mcp serves a set of tools over the Model Context Protocol.
package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/tool"
)

// NewServer returns a server of the set's tools, for any transport. Closing the set is left to the
// caller. With a nil set it answers all that is not about tools. Progress goes through notify, or
// through the session if that is nil.
func NewServer(set *tool.Set, notify Notifier) *sdk.Server {
	// The tools never change, so there is nothing for a client to listen to.
	options := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
	server := sdk.NewServer(&sdk.Implementation{Name: "vsh", Version: proc.Version}, options)
	if set == nil {
		return server
	}
	for _, t := range set.Tools() {
		server.AddTool(describe(t), func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			send := notify
			if send == nil {
				send = request.Session.NotifyProgress
			}
			ctx, stop := reportProgress(ctx, request.Params.GetProgressToken(), send)
			defer stop()
			return resultOf(set.Call(ctx, t.Name, request.Params.Arguments)), nil
		})
	}
	return server
}

func resultOf(result tool.Result) *sdk.CallToolResult {
	content := []sdk.Content{&sdk.TextContent{Text: result.Text}}
	if image := result.Image; image != nil {
		content = append(content, &sdk.ImageContent{MIMEType: image.MIMEType, Data: image.Data})
	}
	return &sdk.CallToolResult{Content: content, StructuredContent: result.Structured, IsError: result.IsError}
}

func describe(t tool.Tool) *sdk.Tool {
	described := &sdk.Tool{
		Name:        t.Name,
		Description: t.Description,
		InputSchema: t.Input,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.ReadOnly, DestructiveHint: &t.Destructive, OpenWorldHint: &t.OpenWorld},
		Meta:        sdk.Meta{"riskLevel": t.Risk, "requiresApproval": t.NeedsApproval},
	}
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
