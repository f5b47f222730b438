package mcp

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/tool"
)

func connect(t *testing.T, dialect string, o tool.Options) *sdk.ClientSession {
	set, err := tool.Open(dialect, o, nil)
	require.NoError(t, err)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error)
	go func() { served <- Serve(context.Background(), set, serverIn, serverOut) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = session.Close()
		assert.NoError(t, <-served)
		assert.NoError(t, set.Close())
	})
	return session
}

func bash(ctx context.Context, session *sdk.ClientSession, command any) (*sdk.CallToolResult, error) {
	return session.CallTool(ctx, &sdk.CallToolParams{Name: "bash", Arguments: map[string]any{"command": command}})
}

func TestRisksAndSchemasAreListed(t *testing.T) {
	list, err := connect(t, "local-agent", tool.Options{}).ListTools(t.Context(), nil)
	require.NoError(t, err)
	require.Len(t, list.Tools, 4)
	assert.Equal(t, sdk.Meta{"riskLevel": "high", "requiresApproval": true, "riskTags": []any{"rce", "process", "network"},
		"requiredScope": "mcp:shell", "policyMode": "operate"}, list.Tools[0].Meta)
	assert.Contains(t, list.Tools[0].OutputSchema.(map[string]any)["properties"], "auditQuality")
}

func TestTheServerGoesOnAfterBadArguments(t *testing.T) {
	session := connect(t, "vsh", tool.Options{})
	for _, command := range []any{7, nil, strings.Repeat("x", 2<<20)} {
		result, err := bash(t.Context(), session, command)
		require.NoError(t, err)
		assert.True(t, result.IsError)
	}
	result, err := bash(t.Context(), session, "echo on")
	require.NoError(t, err)
	assert.Subset(t, result.StructuredContent, map[string]any{"stdout": "on\n"})
}

func TestCancellingARequestStopsItsRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	session := connect(t, "vsh", tool.Options{Shell: vsh.Config{Limits: vsh.Limits{Timeout: time.Hour}, Commands: map[string]proc.Command{
		"cancel": func(*proc.Proc) error { cancel(); return nil },
	}}})
	_, err := bash(ctx, session, "x=before; cancel; sleep 3000; x=after")
	require.ErrorIs(t, err, context.Canceled)
	result, err := bash(t.Context(), session, "echo $x")
	require.NoError(t, err)
	assert.Subset(t, result.StructuredContent, map[string]any{"stdout": "before\n"})
}
