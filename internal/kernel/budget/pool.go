// Package budget accounts for the memory, steps and nesting that scripts use.
//
// Go cannot recover from running out of memory or stack, so code reserves before it
// allocates and counts depth before it recurses. A breach panics with a *Breach, which
// unwinds to the boundary of the process; code in between needs no error path for it.
package budget

import (
	"fmt"
	"sync/atomic"
)

// A Limit names what a script ran out of.
type Limit string

// The limits that end a run.
const (
	Memory    Limit = "memory"
	Depth     Limit = "depth"
	Steps     Limit = "steps"
	Processes Limit = "processes"
	Time      Limit = "time"
)

// A Breach is a limit that was reached.
type Breach struct {
	Limit Limit
	Max   int64 // bytes for Memory, nanoseconds for Time, else a count
}

func (b *Breach) Error() string {
	switch b.Limit {
	case Memory:
		return fmt.Sprintf("memory limit of %s reached", FormatBytes(b.Max))
	case Time:
		return fmt.Sprintf("time limit of %gs reached", float64(b.Max)/1e9)
	case Depth:
		return fmt.Sprintf("nesting depth limit of %d reached", b.Max)
	case Processes:
		return fmt.Sprintf("limit of %d processes reached", b.Max)
	}
	return fmt.Sprintf("limit of %d %s reached", b.Max, b.Limit)
}

// FormatBytes writes n in the largest binary unit that divides it.
func FormatBytes(n int64) string {
	unit := "bytes"
	for _, next := range []string{"KiB", "MiB", "GiB"} {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, unit = n/1024, next
	}
	return fmt.Sprintf("%d %s", n, unit)
}

// A Pool is a ceiling on memory that goroutines share. What is taken from it is also
// taken from its parent.
type Pool struct {
	max    int64
	used   atomic.Int64
	parent *Pool
	source Source // if it is set, it decides in place of max

	borrowers borrowers
}

// A Source gives out bytes by rules of its own.
type Source interface {
	Take(n int64) bool
	Give(n int64)
}

// NewPoolFrom returns a pool that takes from a source, and names size in its breaches.
func NewPoolFrom(size int64, source Source) *Pool { return &Pool{max: size, source: source} }

// NewPool returns a pool of size bytes; parent may be nil.
func NewPool(size int64, parent *Pool) *Pool { return &Pool{max: size, parent: parent} }

// Size returns the ceiling.
func (p *Pool) Size() int64 { return p.max }

// Used returns the bytes that are taken.
func (p *Pool) Used() int64 { return p.used.Load() }

// Take takes n bytes, or none if they do not fit.
func (p *Pool) Take(n int64) *Breach {
	if n < 0 || n > p.max { // a negative size is an overflow in the caller's arithmetic
		return &Breach{Memory, p.max}
	}
	if p.source != nil {
		if !p.source.Take(n) {
			return &Breach{Memory, p.max}
		}
		p.used.Add(n)
		return nil
	}
	if !p.add(n) {
		p.borrowers.callIn()
		if !p.add(n) {
			return &Breach{Memory, p.max}
		}
	}
	if p.parent != nil {
		if breach := p.parent.Take(n); breach != nil {
			p.used.Add(-n)
			return breach
		}
	}
	return nil
}

// add counts n more bytes as used, if they fit.
func (p *Pool) add(n int64) bool {
	if p.used.Add(n) > p.max {
		p.used.Add(-n)
		return false
	}
	return true
}

// Give returns n bytes.
func (p *Pool) Give(n int64) {
	for ; p != nil; p = p.parent {
		p.used.Add(-n)
		if p.source != nil {
			p.source.Give(n)
		}
	}
}

// Limit returns the most bytes that the pool gives out.
func (p *Pool) Limit() int64 { return p.max }
