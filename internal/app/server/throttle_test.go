package server

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/time/rate"

	"github.com/vsh/vsh/internal/app/server/store"
)

var _ store.Throttled = pacedData{}

func TestLargeWritesKeepToARateOnlyInCompany(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	seen := &visits{}
	hog := throttle{"hog", seen, rate.NewLimiter(1<<20, writeBurst)}
	seen.note("hog", now)
	assert.Zero(t, hog.delay(writeBurst, now))
	assert.Zero(t, hog.delay(writeBurst, now), "alone")

	seen.note("other", now)
	seen.note("hog", now)
	seen.note("hog", now)
	assert.Zero(t, hog.delay(writeBurst, now), "its burst")
	assert.Equal(t, 2*time.Second, hog.delay(2<<20, now))

	later := now.Add(11 * time.Second)
	seen.note("hog", later)
	assert.Zero(t, hog.delay(writeBurst, later), "alone again")
}

func TestARequestMakesCompany(t *testing.T) {
	c := start(t, Config{})
	c.newShell()
	assert.False(t, c.server.visits.hasCompany("acme", time.Now()))
	assert.True(t, c.server.visits.hasCompany("other", c.server.visits.latest.time))
}
