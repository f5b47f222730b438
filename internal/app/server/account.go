package server

import (
	"io"
	"net/http"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/budget"
)

// A tally counts bytes that are in use.
type tally struct{ used atomic.Int64 }

func (t *tally) addWithin(n, limit int64) bool {
	if t.used.Add(n) > limit {
		t.used.Add(-n)
		return false
	}
	return true
}

// commonMemory is what all tenants draw on, as their quotas together may be more than the machine has.
type commonMemory struct {
	tally
	limit    int64
	heap     heapGuard
	isShared atomic.Bool // there are several tenants
}

// limitFor keeps the last eighth for tenants that hold little, so that the others cannot shut them out.
func (m *commonMemory) limitFor(held int64) int64 {
	if m.isShared.Load() && held > m.limit/32 {
		return m.limit - m.limit/8
	}
	return m.limit
}

// An account is a tenant's memory or its temporary disk. It is a vsh.BudgetSource, so scripts and
// requests draw on the same bytes, and both have idle shells unloaded before they are refused.
type account struct {
	tally
	limit  int64
	common *commonMemory // nil for disk

	// Each unloads one idle shell, if there is one that would help.
	evictOwn, evictAny func() bool
}

func (a *account) Take(n int64) bool {
	if n > a.limit || a.common != nil && n > a.common.limit {
		return false
	}
	for !a.addWithin(n, a.limit) {
		if !a.evictOwn() {
			return false
		}
	}
	for a.common != nil && !a.common.addWithin(n, a.common.limitFor(a.used.Load())) {
		if !a.evictAny() {
			a.used.Add(-n)
			return false
		}
	}
	if a.common != nil && n >= largeValue && !a.common.heap.admit(n, a.common.used.Load()) {
		a.Give(n)
		a.evictAny() // so that a retry fares better
		return false
	}
	return true
}

func (a *account) Give(n int64) { a.overdraw(-n) }

// overdraw counts bytes whether or not they fit. It is for amounts that the tenant's gate bounds.
func (a *account) overdraw(n int64) {
	a.used.Add(n)
	if a.common != nil {
		a.common.used.Add(n)
	}
}

// neverRefused is how much a request may hold although its tenant is full, so that it can still delete and end things.
const neverRefused = 64 << 10

func (a *account) takeUnlessSmall(n int64) bool {
	if n > neverRefused {
		return a.Take(n)
	}
	a.overdraw(n)
	return true
}

// costOfCopy is the charge for a second version of something of a size. It always leaves room to work on that.
func (a *account) costOfCopy(size int64) int64 { return max(0, min(size, (a.limit-size)/2)) }

var (
	errNoMemory = fail(http.StatusTooManyRequests, "quota", "the tenant's memory is used up, or the server's is")
	errNoDisk   = fail(http.StatusTooManyRequests, "quota", "the tenant's quota of temporary bytes is used up")
)

// charge counts memory that the call holds, until its answer has been sent.
func (c *call) charge(n int64) error {
	memory := c.tenant.memory
	held := c.charged.Add(n)
	if held <= neverRefused {
		memory.overdraw(n)
		return nil
	}
	if memory.Take(n) {
		return nil
	}
	c.charged.Add(-n)
	if held > memory.limit {
		return fail(http.StatusInsufficientStorage, "quota",
			"the request takes more memory than the tenant's quota of %s", budget.FormatBytes(memory.limit))
	}
	return errNoMemory
}

// overdraw is charge for what is too late to refuse.
func (c *call) overdraw(n int64) {
	c.charged.Add(n)
	c.tenant.memory.overdraw(n)
}

func (c *call) refund(n int64) { c.overdraw(-n) }

// weightOf estimates the memory of a request that has no body.
func weightOf(r *http.Request) int64 {
	const connection, perField = 16 << 10, 64
	weight := connection + 8*len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			weight += perField + len(name) + len(value)
		}
	}
	return int64(weight)
}

// shellCache is how much of its files a shell keeps in memory.
const shellCache = 4 << 20

// A spillingBody charges for a body that is spilled as it is read, until it ends and its shell takes that over.
type spillingBody struct {
	*body
	held int64
}

func (b *spillingBody) Read(buffer []byte) (int, error) {
	inMemory := min(b.read, shellCache)
	n, err := b.body.Read(buffer)
	if err := b.c.charge(min(b.read, shellCache) - inMemory); err != nil {
		return 0, err
	}
	if !b.c.tenant.disk.Take(int64(n)) {
		return 0, errNoDisk
	}
	b.held += int64(n)
	if err == io.EOF {
		b.release()
	}
	return n, err
}

func (b *spillingBody) release() {
	b.c.tenant.disk.Give(b.held)
	b.held = 0
}
