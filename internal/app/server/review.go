package server

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strconv"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

// review returns the shell for going through its changes, which is bulk work.
func (c *call) review() (*hold, error) {
	h, err := c.view()
	if err == nil {
		c.beginBulk()
	}
	return h, err
}

// refusal explains why the shell would not show or take back its changes.
func (h *hold) refusal(err error) error {
	breach, isBreach := errors.AsType[*budget.Breach](err)
	_, isOnPath := errors.AsType[*fs.PathError](err)
	switch {
	case isBreach && breach.Max == h.limits.Memory: // the shell's own limit, so a retry is no use
		return fail(http.StatusInsufficientStorage, "too_many_changes", "%s", message(err))
	case err == nil, isBreach, isOnPath, errors.Is(err, overlay.ErrOverBudget):
		return err
	case errors.Is(err, vsh.ErrNothingToUndo):
		return fail(http.StatusConflict, "nothing_to_undo", "%s", message(err))
	}
	return fail(http.StatusConflict, "conflict", "%.1000s", message(err))
}

// holdsWork reports whether deleting the shell could lose anything.
func (h *hold) holdsWork() bool {
	changes, err := h.sh.ListChanges()
	return err != nil || len(changes) > 0 || h.sh.HasBaseline()
}

func (c *call) changes() error {
	h, err := c.review()
	if err != nil {
		return err
	}
	changes, err := h.sh.ListChanges()
	if err != nil {
		return h.refusal(err)
	}
	return c.answerAtLength(struct {
		Changes []vfs.Change `json:"changes"`
	}{changes})
}

// reviewChosen is review, with what the URL asks to be shown.
func (c *call) reviewChosen() (*hold, []vsh.DiffOption, error) {
	h, err := c.review()
	if err != nil {
		return nil, nil, err
	}
	query := c.r.URL.Query()
	if slices.Contains(query["only"], "") {
		return nil, nil, badRequest(`"only" is empty; leave it out to see everything`)
	}
	options := []vsh.DiffOption{vsh.Only(query["only"]...), vsh.Pausing(c.pacer().step)}
	if !query.Has("entry") {
		return h, options, nil
	}
	number, err := strconv.ParseInt(query.Get("entry"), 10, 64)
	if err != nil || len(query["entry"]) > 1 {
		return nil, nil, badRequest(`"entry" must be the number of one run in the history`)
	}
	if !slices.ContainsFunc(h.sh.History(), func(e vsh.HistoryEntry) bool { return e.Number == number }) {
		return nil, nil, fail(http.StatusNotFound, "no_such_entry", "the history has no entry %d", number)
	}
	return h, append(options, vsh.OfEntry(number)), nil
}

// A statusAnswer is a vsh.Status, and the same as lines for a person.
type statusAnswer struct {
	Files   []vsh.FileStatus `json:"files"`
	Ignored []vfs.Folded     `json:"ignored"`
	Git     []vfs.GitChange  `json:"git"`
	Text    string           `json:"text"`
}

func (c *call) showStatus() error {
	h, options, err := c.reviewChosen()
	if err != nil {
		return err
	}
	status, err := h.sh.Status(options...)
	if err != nil {
		return h.refusal(err)
	}
	text := status.String()
	if err := c.charge(int64(len(text))); err != nil {
		return err
	}
	return c.answerAtLength(statusAnswer{status.Files, status.Ignored, status.Git, text})
}

func (c *call) diff() error {
	h, options, err := c.reviewChosen()
	if err != nil {
		return err
	}
	c.Header().Set("Content-Type", "text/x-diff")
	patch := bufio.NewWriterSize(c, piece)
	notes, err := h.sh.Diff(pacedWriter{patch, c.pacer()}, options...)
	if err != nil {
		return h.refusal(err)
	}
	for _, note := range notes {
		c.overdraw(int64(len(note))) // the plan was charged for it until now
	}
	for _, note := range notes {
		_, _ = fmt.Fprintf(patch, "# not in the diff: %s\n", note) // git apply passes over these
	}
	if c.status == 0 {
		c.WriteHeader(http.StatusOK)
	}
	return patch.Flush()
}

func (c *call) discard() error {
	var request struct {
		Paths []string `json:"paths"`
	}
	if err := c.decode(&request); err != nil {
		return err
	} else if request.Paths != nil && len(request.Paths) == 0 {
		return badRequest(`"paths" is empty; leave it out to discard everything`)
	}
	return c.change(func(h *hold) (effects []policy.Effect, err error) {
		c.beginBulk()
		for _, path := range request.Paths {
			effects = append(effects, policy.Effect{Operation: "discarded", Path: path})
		}
		return effects, h.refusal(h.sh.Discard(request.Paths...))
	})
}

func (c *call) setBaseline() error {
	return c.change(func(h *hold) ([]policy.Effect, error) { return nil, h.sh.SetBaseline() })
}

func (c *call) clearBaseline() error {
	return c.change(func(h *hold) ([]policy.Effect, error) {
		if !h.sh.HasBaseline() {
			return nil, nil
		}
		return nil, h.sh.ClearBaseline()
	})
}

func (c *call) history() error {
	h, err := c.view()
	if err != nil {
		return err
	}
	return c.answerAtLength(struct {
		History []vsh.HistoryEntry `json:"history"`
	}{h.sh.History()})
}

func (c *call) clearHistory() error {
	return c.change(func(h *hold) ([]policy.Effect, error) { return nil, h.sh.ClearHistory() })
}

func (c *call) undoRuns() error {
	request := struct {
		Count int `json:"count"`
	}{Count: 1}
	err := c.decode(&request)
	key, keyErr := c.retryKeyOf(request)
	if err := cmp.Or(err, keyErr); err != nil {
		return err
	}
	if request.Count < 1 {
		return badRequest(`"count" must be at least 1`)
	}
	h, err := c.edit()
	if err != nil {
		return err
	}
	if replayed, err := c.replay(key); replayed || err != nil {
		return err
	}
	c.beginBulk()
	undone, err := h.sh.Undo(request.Count)
	if err != nil {
		return h.refusal(err)
	}
	answer := struct {
		Undone []vsh.HistoryEntry `json:"undone"`
	}{undone}
	return h.commitAndAnswer(key, answer, func() { c.journal("success", effectsOfUndoing(undone)...) })
}

func effectsOfUndoing(entries []vsh.HistoryEntry) (effects []policy.Effect) {
	for _, entry := range entries {
		for _, change := range entry.Changes {
			effects = append(effects, policy.Effect{Operation: "undone", Path: change.Path})
		}
	}
	return effects
}
