package server

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/app/server/store"
)

// Labels are small enough to be left out of a tenant's quota of stored bytes.
const (
	maxLabels     = 16
	maxLabelBytes = 2 << 10 // of all names and values together
)

func checkLabels(labels store.Labels) error {
	size := 0
	for name, value := range labels {
		switch {
		case name == "" || strings.Contains(name, "="):
			return badRequest(`a label's name cannot be empty or have "=", as %.40q does`, name)
		case !utf8.ValidString(name+"="+value) || strings.ContainsFunc(name+value, unicode.IsControl):
			return badRequest("the label %.40q is not printable text", name)
		}
		size += len(name) + len(value)
	}
	if len(labels) > maxLabels || size > maxLabelBytes {
		return badRequest("a shell may have %d labels, of %d bytes together", maxLabels, maxLabelBytes)
	}
	return nil
}

// labelsInQuery returns those that the URL gives, each as label=NAME=VALUE.
func (c *call) labelsInQuery() (store.Labels, error) {
	labels := store.Labels{}
	for _, text := range c.r.URL.Query()["label"] {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return nil, badRequest(`"label" must be NAME=VALUE, not %.40q`, text)
		}
		earlier, repeated := labels[name]
		if repeated && earlier != value {
			return nil, badRequest(`"label" gives %.40q two values, which no shell has`, name)
		}
		labels[name] = value
	}
	return labels, checkLabels(labels)
}

// setLabels does not wait for the shell's turn, as labels are no part of its state.
func (c *call) setLabels() error {
	var labels store.Labels
	if err := c.decode(&labels); err != nil {
		return err
	}
	if labels == nil {
		return badRequest("the body must be a JSON object; {} removes all labels")
	}
	if err := checkLabels(labels); err != nil {
		return err
	}
	ctx, cancel := storeContext(0)
	defer cancel()
	if err := c.config.Store.SetLabels(ctx, c.key(), labels); err != nil {
		return storeFailure(err)
	}
	c.journal("success")
	return c.done()
}
