package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLoopAgainstAMockOfTheAPI(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{"notes": {Data: []byte("tha end\n")}, ".env": {Data: []byte("tha secret\n")}}))
	turns := []struct{ heard, says string }{
		{`"type":"bash_20250124"`, `{"type": "tool_use", "id": "1", "name": "bash", "input": {"command": "grep -rl tha ."}}`},
		{`"content":"./notes\n"`, `{"type": "tool_use", "id": "2", "name": "bash", "input": {"command": "rm -fr notes"}}`},
		{`policy refused`, `{"type": "tool_use", "id": "3", "name": "bash", "input": {"command": "sed -i s/tha/the/ notes"}}`},
		{`"tool_use_id":"3"`, `{"type": "text", "text": "Fixed."}`},
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/messages" || r.Header.Get("x-api-key") != "key" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		turn := turns[strings.Count(string(body), `"role":"assistant"`)]
		assert.Contains(t, string(body), turn.heard)
		_, _ = io.WriteString(w, `{"content": [`+turn.says+`]}`)
	}))
	defer api.Close()

	var out strings.Builder
	require.NoError(t, work(t.Context(), &out, model{api.URL, "key", "mock"}, dir, "Fix the typo"))
	assert.Regexp(t, `(?s)^Fixed.\ndiff --git a/notes.*-tha end\n\+the end\n$`, out.String())
	data, _ := os.ReadFile(dir + "/notes")
	assert.Equal(t, "tha end\n", string(data))
	assert.ErrorContains(t, work(t.Context(), &out, model{api.URL, "wrong", "mock"}, dir, "Again"), "401")
}
