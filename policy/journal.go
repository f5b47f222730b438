package policy

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/vsh/vsh/internal/kernel/sched"
	"github.com/vsh/vsh/proc"
)

const journalVersion = 1

// A Record is a line of a journal. A run has two, which share an OperationID: its intent and its outcome.
type Record struct {
	Version     int       `json:"version"` // of the format; the journal sets it
	OperationID string    `json:"operationId"`
	Timestamp   time.Time `json:"timestamp"`
	Phase       string    `json:"phase,omitempty"` // "intent" or "outcome"; none for a call that did not reach the shell
	Script      string    `json:"script"`
	Caller

	Outcome    string   `json:"outcome,omitempty"` // "success", "error", "refused", "dry-run" or "unknown"
	ExitCode   *int     `json:"exitCode,omitempty"`
	TimedOut   bool     `json:"timedOut,omitempty"`
	DurationMs float64  `json:"durationMs,omitempty"`
	Error      string   `json:"error,omitempty"`
	Commands   []string `json:"commands,omitempty"` // the distinct ones that started, in order
	Unlisted   int      `json:"unlistedCommands,omitempty"`
	Effects    []Effect `json:"effects,omitempty"`

	Requests         []proc.Request `json:"requests,omitempty"` // the distinct ones, in order
	UnlistedRequests int            `json:"unlistedRequests,omitempty"`
}

// A Caller is what the embedder says of a run, for its records.
type Caller struct {
	ID       string            `json:"id,omitempty"` // of the request
	Tool     string            `json:"tool,omitempty"`
	Scope    string            `json:"requiredScope,omitempty"`
	Identity map[string]string `json:"identity,omitempty"`
	Cwd      string            `json:"cwd,omitempty"`
	Args     map[string]any    `json:"argsRedacted,omitempty"` // as encoding/json decodes them
}

// An Effect is a change to a file. The hashes are SHA-256, in hexadecimal.
type Effect struct {
	Operation   string `json:"operation"` // created, modified, deleted or renamed
	Path        string `json:"path"`
	From        string `json:"from,omitempty"`
	BeforeHash  string `json:"beforeHash,omitempty"`
	AfterHash   string `json:"afterHash,omitempty"`
	BytesBefore *int64 `json:"bytesBefore,omitempty"`
	BytesAfter  *int64 `json:"bytesAfter,omitempty"`
}

// A Journal is a file of records in JSON Lines. Any number of shells may share one.
type Journal struct {
	mu   sync.Mutex
	w    io.Writer
	file *os.File
}

// NewJournal returns a journal that writes each record to w in one call.
func NewJournal(w io.Writer) *Journal { return &Journal{w: w} }

// OpenJournal appends to a file of the host, and syncs each record. It first gives the outcome
// "unknown" to each intent that a crash left without one, so a file should have one process at a time.
func OpenJournal(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{w: file, file: file}
	if err := j.closeIntents(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

func (j *Journal) closeIntents() error {
	if info, err := j.file.Stat(); err != nil || !info.Mode().IsRegular() {
		j.file = nil // a pipe or a terminal has no past, and cannot be synced
		return err
	}
	var open []Record
	for in := bufio.NewReader(j.file); ; {
		line, err := in.ReadBytes('\n')
		var r Record
		if whole := json.Unmarshal(line, &r) == nil; r.Version > journalVersion {
			return fmt.Errorf("the journal's format is version %d, from a newer vsh", r.Version)
		} else if whole && r.Phase == "intent" {
			open = append(open, r)
		} else {
			open = slices.DeleteFunc(open, func(intent Record) bool { return intent.OperationID == r.OperationID })
		}
		if err == nil {
			continue
		} else if err != io.EOF {
			return err
		} else if len(line) > 0 { // torn by the crash
			if _, err := j.file.WriteString("\n"); err != nil {
				return err
			}
		}
		break
	}
	for _, r := range open {
		r.Phase, r.Outcome = "outcome", "unknown"
		if err := j.write(r); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the file that OpenJournal opened.
func (j *Journal) Close() error {
	if j == nil || j.file == nil {
		return nil
	}
	return j.file.Close()
}

func (j *Journal) write(r Record) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	r.Version, r.Timestamp = journalVersion, sched.RealNow().UTC()
	if err := encoder.Encode(r); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, err := j.w.Write(line.Bytes()); err != nil || j.file == nil {
		return err
	}
	return j.file.Sync()
}

// Journals reports whether the policy has a journal.
func (p *Policy) Journals() bool {
	return slices.ContainsFunc(p.all(), func(l *layer) bool { return l.Journal != nil })
}

// Record writes to the policy's journals, without its secrets or the common ones. It gives r an OperationID if it has none.
func (p *Policy) Record(r *Record) (err error) {
	if r.OperationID == "" {
		r.OperationID = rand.Text()
	}
	hide := func(text string) string { return RedactCommon(p.Redact(text)) }
	clean := *r
	clean.Script, clean.Error, clean.Cwd, clean.Commands, clean.Effects = hide(r.Script), hide(r.Error), hide(r.Cwd), nil, slices.Clone(r.Effects)
	clean.Args, _ = hideIn(r.Args, hide).(map[string]any)
	for _, command := range r.Commands {
		clean.Commands = append(clean.Commands, shorten(hide(command), 500))
	}
	clean.Requests = slices.Clone(r.Requests)
	for i, request := range r.Requests {
		for _, text := range []*string{&request.Method, &request.URL, &request.Error} {
			*text = shorten(hide(*text), 500)
		}
		clean.Requests[i] = request
	}
	for i, e := range r.Effects {
		clean.Effects[i].Path, clean.Effects[i].From = hide(e.Path), hide(e.From)
	}
	for _, l := range p.all() {
		if l.Journal != nil {
			err = errors.Join(err, l.Journal.write(clean))
		}
	}
	if err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

func hideIn(value any, hide func(string) string) any {
	switch value := value.(type) {
	case string:
		return hide(value)
	case []any:
		clean := make([]any, len(value))
		for i, element := range value {
			clean[i] = hideIn(element, hide)
		}
		return clean
	case map[string]any:
		clean := make(map[string]any, len(value))
		for key, element := range value {
			clean[key] = hideIn(element, hide)
		}
		return clean
	}
	return value
}
