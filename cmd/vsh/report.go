package main

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// jsonResult is what --json prints. Bytes that are not UTF-8 become U+FFFD.
type jsonResult struct {
	Stdout      string       `json:"stdout"`
	Stderr      string       `json:"stderr"`
	ExitCode    int          `json:"exitCode"`
	TimedOut    bool         `json:"timedOut"`
	Limit       string       `json:"limit,omitempty"`
	Truncated   bool         `json:"truncated"`
	DurationMs  float64      `json:"durationMs"`
	Changes     []vfs.Change `json:"changes"`
	Unsupported []string     `json:"unsupported"`
}

func (p program) report(s *settings, sh *vsh.Shell, r *vsh.Result) int {
	for _, fault := range r.Panics {
		p.fail(0, fault)
	}
	if s.json {
		encoder := json.NewEncoder(p.stdout)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(jsonResult{r.Stdout, r.Stderr, r.ExitCode, r.TimedOut, r.Limit, r.Truncated,
			float64(r.Duration.Microseconds()) / 1000, append([]vfs.Change{}, r.Changes...), append([]string{}, r.Unsupported...)}); err != nil {
			return p.fail(1, err)
		}
	} else {
		_, _ = io.WriteString(p.stdout, r.Stdout)
		_, _ = io.WriteString(p.stderr, r.Stderr)
	}
	if s.workspace != "" && len(r.Changes) > 0 {
		p.fail(0, fmt.Errorf("dropped %d change(s) to %s", len(r.Changes), s.workspace))
	}
	return r.ExitCode
}
