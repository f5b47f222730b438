package main

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/statefile"
	"github.com/vsh/vsh/vfs"
)

// jsonResult is what --json prints. Bytes that are not UTF-8 become U+FFFD.
type jsonResult struct {
	Stdout      string            `json:"stdout"`
	Stderr      string            `json:"stderr"`
	ExitCode    int               `json:"exitCode"`
	TimedOut    bool              `json:"timedOut"`
	Limit       string            `json:"limit,omitempty"`
	Truncated   bool              `json:"truncated"`
	DurationMs  float64           `json:"durationMs"`
	Changes     []vfs.Change      `json:"changes"`
	Unsupported []string          `json:"unsupported"`
	Diff        string            `json:"diff,omitempty"`
	Commit      *vfs.CommitReport `json:"commit,omitempty"`
}

func (p program) report(s *settings, sh *vsh.Shell, state *statefile.File, r *vsh.Result) int {
	for _, fault := range r.Panics {
		p.note("%v", fault)
	}
	var patch strings.Builder
	var patchOut io.Writer = &patch
	if !s.json {
		_, _ = io.WriteString(p.stdout, r.Stdout)
		_, _ = io.WriteString(p.stderr, r.Stderr)
		patchOut = p.stdout
	}
	committed, err := p.settle(s, sh, state, patchOut)
	if s.json {
		encoder := json.NewEncoder(p.stdout)
		encoder.SetEscapeHTML(false)
		err = errors.Join(err, encoder.Encode(jsonResult{r.Stdout, r.Stderr, r.ExitCode, r.TimedOut, r.Limit, r.Truncated,
			float64(r.Duration.Microseconds()) / 1000, append([]vfs.Change{}, r.Changes...), append([]string{}, r.Unsupported...), patch.String(), committed}))
	}
	if err != nil {
		return p.fail(1, err)
	}
	return r.ExitCode
}
