package spec

import (
	"cmp"
	"math"
	"time"

	"github.com/vsh/vsh"
)

// Limits are vsh.Limits as JSON and flags spell them. A zero field takes its default.
type Limits struct {
	Timeout     Duration `json:"timeout,omitzero"`     // of each run
	JobLifetime Duration `json:"jobLifetime,omitzero"` // of a background job
	Memory      Amount   `json:"memory,omitzero"`      // of variables, buffers, engines and modules
	Disk        Amount   `json:"disk,omitzero"`        // bytes in the overlay
	Entries     Amount   `json:"entries,omitzero"`     // names in the overlay
	Processes   Amount   `json:"processes,omitzero"`
	Depth       Amount   `json:"depth,omitzero"`       // of calls and other nesting
	Descriptors Amount   `json:"descriptors,omitzero"` // of each process
	Steps       Amount   `json:"steps,omitzero"`       // of work in each run
	Output      Amount   `json:"output,omitzero"`      // bytes kept of each captured stream
}

// LimitsOf returns the library's limits as a Spec has them.
func LimitsOf(l vsh.Limits) Limits {
	return Limits{
		Timeout:     Duration(l.Timeout),
		JobLifetime: Duration(l.JobLifetime),
		Memory:      Amount(l.Memory),
		Disk:        Amount(l.Disk),
		Entries:     Amount(l.Entries),
		Processes:   Amount(l.Processes),
		Depth:       Amount(l.Depth),
		Descriptors: Amount(l.Descriptors),
		Steps:       Amount(l.Steps),
		Output:      Amount(l.Output),
	}
}

// DefaultLimits returns what zero fields stand for.
func DefaultLimits() Limits { return LimitsOf(vsh.DefaultLimits()) }

// Config undoes LimitsOf.
func (l Limits) Config() vsh.Limits {
	return vsh.Limits{
		Timeout:     time.Duration(l.Timeout),
		JobLifetime: time.Duration(l.JobLifetime),
		Memory:      int64(l.Memory),
		Disk:        int64(l.Disk),
		Entries:     int64(l.Entries),
		Processes:   int(l.Processes),
		Depth:       int(l.Depth),
		Descriptors: int(l.Descriptors),
		Steps:       int64(l.Steps),
		Output:      int(l.Output),
	}
}

// A limit is one field of a Limits, by its name in JSON.
type limit struct {
	name  string
	value *int64
}

func (l *Limits) fields() []limit {
	return []limit{
		{"timeout", (*int64)(&l.Timeout)},
		{"jobLifetime", (*int64)(&l.JobLifetime)},
		{"memory", (*int64)(&l.Memory)},
		{"disk", (*int64)(&l.Disk)},
		{"entries", (*int64)(&l.Entries)},
		{"processes", (*int64)(&l.Processes)},
		{"depth", (*int64)(&l.Depth)},
		{"descriptors", (*int64)(&l.Descriptors)},
		{"steps", (*int64)(&l.Steps)},
		{"output", (*int64)(&l.Output)},
	}
}

// Or returns l with each unset field taken from other.
func (l Limits) Or(other Limits) Limits {
	others := other.fields()
	for i, own := range l.fields() {
		*own.value = cmp.Or(*own.value, *others[i].value)
	}
	return l
}

// Within returns the lower of each limit, and the name of one that l would have raised.
func (l Limits) Within(outer Limits) (lower Limits, raised string) {
	l = l.Or(outer)
	ceilings := outer.fields()
	for i, own := range l.fields() {
		ceiling := *ceilings[i].value
		if orInfinite(*own.value) > orInfinite(ceiling) {
			raised = own.name
			*own.value = ceiling
		}
	}
	return l, raised
}

func orInfinite(limit int64) int64 {
	if limit <= 0 {
		return math.MaxInt64
	}
	return limit
}
