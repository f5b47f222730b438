package server

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/tool"
)

func (c client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", c.header.Get("Authorization"))
	return c.web.Transport.RoundTrip(request)
}

func (c client) connect(path string) *sdk.ClientSession {
	transport := &sdk.StreamableClientTransport{Endpoint: c.url + path, HTTPClient: &http.Client{Transport: c}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(c.ctx, transport, nil)
	require.NoError(c, err)
	c.Cleanup(func() { _ = session.Close() })
	return session
}

func callTool(t *testing.T, session *sdk.ClientSession, name, command string) string {
	listed, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	arguments := map[string]string{"command": command}
	if strings.Contains(string(encode(listed.Tools)), `"cwd"`) {
		arguments["cwd"], arguments["purpose"], arguments["dedicatedToolBypassReason"] = "/workspace", "a test", "no other tool can do this"
	}
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments})
	require.NoError(t, err)
	return result.Content[0].(*sdk.TextContent).Text
}

func TestEveryDialectOverMCP(t *testing.T) {
	config, scratch := Config{Store: openStore(t, t.TempDir())}, t.TempDir()
	c, replica := start(t, config), start(t, config)
	t.Setenv("TMPDIR", scratch)
	names := map[string]string{"vsh": "bash", "ag2": "run_shell_command", "gemini": "run_shell_command", "ollama": "run_shell", "local-agent": "shell", "magnitude": "shell"}
	for _, dialect := range tool.Dialects() {
		session := c.connect("/mcp?dialect=" + dialect)
		shell := "/v1/shells/" + session.ID()
		replica.expect(204, "PUT", shell+"/files/given", "by the API")
		require.Contains(t, callTool(t, session, names[dialect], "cat given"), "by the API", dialect)
		require.Contains(t, callTool(t, replica.connect(shell+"/mcp"), names[dialect], "cat given"), "by the API", dialect)
	}
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestMCPSessionIsAStoredShell(t *testing.T) {
	config := Config{Store: openStore(t, t.TempDir())}
	c, replica := start(t, config), start(t, config)
	session := c.connect("/mcp")
	shell := "/v1/shells/" + session.ID()
	callTool(t, session, "bash", "x=1; echo made > file")
	require.Equal(t, "1 made\n", replica.output(shell, "echo $x $(<file)"))

	raw := c.with(sessionHeader, session.ID()).with("Content-Type", "application/json").with("Accept", "application/json, text/event-stream")
	const endless = `{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "bash", "arguments": {"command": "rm file; sleep 30"}}}`
	raw.as("other").expect(404, "POST", "/mcp", endless)
	raw.with(sessionHeader, "").expect(400, "POST", "/mcp", endless)
	raw.expect(400, "POST", "/mcp?dialect=none", `{"jsonrpc": "2.0", "id": 1, "method": "initialize"}`)
	raw.expect(409, "POST", c.newShell()+"/mcp", endless)
	answered := make(chan answer, 1)
	go func() { answered <- raw.do("POST", "/mcp", endless) }()
	eventually(t, func() bool {
		raw.do("POST", "/mcp", `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}`)
		return len(answered) > 0
	})
	require.Contains(t, (<-answered).body, "cancelled")

	raw.expect(204, "DELETE", "/mcp", "")
	require.Equal(t, "made\n", c.output(shell, "cat file; rm file"))
	raw.expect(204, "DELETE", "/mcp", "")
	c.expect(404, "GET", shell, "")
}

func (c client) speakingMCP() client {
	return c.with("Content-Type", "application/json").with("Accept", "application/json, text/event-stream")
}

func TestOtherRequestsPassACallThatReportsProgress(t *testing.T) {
	c := start(t, Config{Store: openStore(t, t.TempDir())})
	progress := make(chan string, 100)
	options := &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
		progress <- n.Params.Message
	}}
	transport := &sdk.StreamableClientTransport{Endpoint: c.url + "/mcp", HTTPClient: &http.Client{Transport: c}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options).Connect(c.ctx, transport, nil)
	require.NoError(t, err)
	defer func() { _ = session.Close() }()
	require.Equal(t, sessionlessVersion, session.InitializeResult().ProtocolVersion)

	params := &sdk.CallToolParams{Name: "bash", Arguments: map[string]string{"command": "echo building; sleep 2.5; echo built"}}
	params.SetProgressToken("t")
	answered := make(chan *sdk.CallToolResult, 1)
	go func() {
		result, _ := session.CallTool(t.Context(), params)
		answered <- result
	}()
	require.Equal(t, "building", <-progress)
	raw := c.speakingMCP().with(sessionHeader, session.ID())
	raw.expect(200, "POST", "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)
	require.Contains(t, raw.do("POST", "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).body, "edit_file")
	raw.with("Origin", "https://elsewhere.example").expect(403, "POST", "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)
	require.Empty(t, answered)
	result := <-answered
	require.NotNil(t, result)
	require.Equal(t, "building\nbuilt\n", result.Content[0].(*sdk.TextContent).Text)
}

func TestAShellThatTheURLNames(t *testing.T) {
	c := start(t, Config{Store: openStore(t, t.TempDir())})
	callTool(t, c.connect("/mcp?shell=one"), "bash", "v=kept")
	require.Equal(t, "[kept]\n", callTool(t, c.connect("/mcp?shell=one"), "bash", "echo [$v]"))
	require.Equal(t, "[]\n", callTool(t, c.connect("/mcp?shell=two"), "bash", "echo [$v]"))
	require.Equal(t, "[]\n", callTool(t, c.as("other").connect("/mcp?shell=one"), "bash", "echo [$v]"))
}

func TestAbandonedSessionsExpireUnlessTheyHoldChanges(t *testing.T) {
	config := Config{Store: openStore(t, t.TempDir())}
	c := start(t, config)
	working, idle, plain := c.connect("/mcp"), c.connect("/mcp"), c.newShell()
	callTool(t, working, "bash", "echo work > file")
	config.SessionTimeout = time.Millisecond
	start(t, config)
	eventually(t, func() bool { return c.do("GET", "/v1/shells/"+idle.ID(), "").status == 404 })
	time.Sleep(50 * time.Millisecond) // for several more sweeps
	c.expect(200, "GET", plain, "")
	require.Equal(t, "work\n", callTool(t, working, "bash", "cat file"))
}
