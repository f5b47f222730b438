// Package wire is the JSON form of a run's result, as --json prints it and the server answers it.
package wire

import (
	"encoding/json"
	"io"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// A Result is a vsh.Result in JSON. Bytes that are not UTF-8 become U+FFFD.
type Result struct {
	Stdout      string          `json:"stdout"`
	Stderr      string          `json:"stderr"`
	ExitCode    int             `json:"exitCode"`
	TimedOut    bool            `json:"timedOut"`
	Limit       string          `json:"limit,omitempty"`
	Truncated   bool            `json:"truncated"`
	DurationMs  float64         `json:"durationMs"`
	Changes     []vfs.Change    `json:"changes"`
	Unsupported []string        `json:"unsupported"`
	Refusal     *policy.Refusal `json:"refusal,omitempty"`
	DryRun      bool            `json:"dryRun,omitempty"`
}

// A Report is what --json prints: a Result, and what the flags for review have asked for.
type Report struct {
	Result
	Undone    []vsh.HistoryEntry `json:"undone,omitempty"`
	Log       []vsh.HistoryEntry `json:"log,omitzero"`
	Status    *vsh.Status        `json:"status,omitempty"`
	Diff      string             `json:"diff,omitempty"`
	DiffNotes []string           `json:"diffNotes,omitempty"`
	Commit    *vfs.CommitReport  `json:"commit,omitempty"`
}

// NewResult returns r with lists that are never null.
func NewResult(r *vsh.Result) Result {
	return Result{
		Stdout: r.Stdout, Stderr: r.Stderr, ExitCode: r.ExitCode, TimedOut: r.TimedOut, Limit: r.Limit, Truncated: r.Truncated,
		DurationMs: float64(r.Duration.Microseconds()) / 1000, Refusal: r.Refusal, DryRun: r.DryRun,
		Changes: append([]vfs.Change{}, r.Changes...), Unsupported: append([]string{}, r.Unsupported...),
	}
}

// Encode writes value as one line of JSON.
func Encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
