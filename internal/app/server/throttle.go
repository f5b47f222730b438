package server

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// PostgreSQL leaves what it is given in the system's cache, and every commit waits when that is written out.
// How long follows from how fast it was given. So while others use the server, a tenant's blobs keep to a rate.

const (
	defaultWriteRate = 4 << 20
	writeBurst       = 32 << 20
)

// visits knows whether a tenant has the server to itself.
type visits struct {
	mu            sync.Mutex
	latest, other visit // other is the latest by another tenant than latest's
}

type visit struct {
	tenant string
	time   time.Time
}

func (v *visits) note(tenant string, now time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.latest.tenant != tenant {
		v.other = v.latest
	}
	v.latest = visit{tenant, now}
}

func (v *visits) hasCompany(tenant string, now time.Time) bool {
	const stay = 10 * time.Second
	v.mu.Lock()
	defer v.mu.Unlock()
	company := v.latest
	if company.tenant == tenant {
		company = v.other
	}
	return now.Sub(company.time) < stay
}

// A throttle holds one tenant to its quota writeRate.
type throttle struct {
	tenant  string
	visits  *visits
	limiter *rate.Limiter
}

// delay books bytes that were written, and returns how long to wait before writing more.
func (t throttle) delay(bytes int, now time.Time) time.Duration {
	if !t.visits.hasCompany(t.tenant, now) {
		return 0
	}
	return t.limiter.ReserveN(now, bytes).DelayFrom(now)
}

// storeContext bounds a write of so many bytes, which may share the rate with one in every other lane.
func (t throttle) storeContext(size int64) (context.Context, context.CancelFunc) {
	const longest = 1e9 // seconds, which keeps the sum from overflowing
	seconds := min(float64(size)*(middlingLanes+largeLanes)/float64(t.limiter.Limit()), longest)
	return context.WithTimeout(context.Background(), storeTimeout(size)+time.Duration(seconds)*time.Second)
}

// Logged waits even if the client has gone, as the write goes on.
func (d pacedData) Logged(bytes int) {
	if wait := d.pacer.tenant.throttle.delay(bytes, time.Now()); wait > 0 {
		d.pacer.aside(func() { time.Sleep(wait) })
	}
}
