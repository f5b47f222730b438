// Command agent lets a model work on the current folder through Anthropic's Messages API, and
// prints what it would change. Nothing is written to the folder.
//
//	ANTHROPIC_API_KEY=... go run ./examples/agent MODEL 'Fix the typos in the docs'
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/tool"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: agent MODEL TASK")
	}
	m := model{cmp.Or(os.Getenv("ANTHROPIC_BASE_URL"), "https://api.anthropic.com"), os.Getenv("ANTHROPIC_API_KEY"), os.Args[1]}
	if err := work(context.Background(), os.Stdout, m, ".", os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

type message struct {
	Role    string `json:"role"`
	Content any    `json:"content"`
}

func work(ctx context.Context, out io.Writer, m model, dir, task string) error {
	rules, err := policy.New(policy.Rules{Block: []string{"rm -rf"}, CommonSecrets: true})
	if err != nil {
		return err
	}
	tools, err := tool.New(tool.Options{Path: dir, Shell: vsh.Config{Ignore: []string{".env"}, Policy: rules}})
	if err != nil {
		return err
	}
	defer func() { _ = tools.Close() }()

	const maxTurns = 50
	messages := []message{{"user", task}}
	for range maxTurns {
		blocks, err := m.reply(ctx, tools.Tools()[0].Description, messages)
		if err != nil {
			return err
		}
		var results []json.RawMessage
		for _, raw := range blocks {
			var block struct{ Type, Text string }
			if err := json.Unmarshal(raw, &block); err != nil {
				return err
			} else if block.Type == "text" {
				_, _ = fmt.Fprintln(out, block.Text)
			} else if block.Type == "tool_use" {
				result, err := tools.Anthropic(ctx, raw)
				if err != nil {
					return err
				}
				results = append(results, result)
			}
		}
		if results == nil {
			return tools.WithShell(func(sh *vsh.Shell) error {
				_, err := sh.Diff(out) // sh.Commit() would write it
				return err
			})
		}
		messages = append(messages, message{"assistant", blocks}, message{"user", results})
	}
	return errors.New("the model did not finish")
}

type model struct{ url, key, name string }

// reply returns the blocks of the model's next message.
func (m model) reply(ctx context.Context, system string, messages []message) ([]json.RawMessage, error) {
	body, err := json.Marshal(map[string]any{"model": m.name, "max_tokens": 8192, "system": system, "messages": messages,
		"tools": []json.RawMessage{json.RawMessage(tool.AnthropicBash)}})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Api-Key": {m.key}, "Anthropic-Version": {"2023-06-01"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
		return nil, fmt.Errorf("the API answered %s: %s", response.Status, reason)
	}
	var answer struct{ Content []json.RawMessage }
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Content, err
}
