package server

import (
	"crypto/sha256"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// A watchedRecorder calls whole once it has so many bytes.
type watchedRecorder struct {
	*httptest.ResponseRecorder
	size  int
	whole func()
}

func (r watchedRecorder) Write(data []byte) (int, error) {
	n, err := r.ResponseRecorder.Write(data)
	if r.Body.Len() == r.size {
		r.whole()
	}
	return n, err
}

func TestNoWaitFollowsTheLastByteOfAnAnswer(t *testing.T) {
	c := start(t, Config{}, entry("acme", `"quotas": {"cores": 1}`))
	shell := c.newShell()
	c.run(shell, "head -c 1000000 /dev/zero > big")
	turns := (*c.server.grants.Load())[sha256.Sum256([]byte("acme-token"))].bulkTurns
	takeTheOnlyTurn := func() { turns <- struct{}{} }
	recorder := watchedRecorder{httptest.NewRecorder(), 1_000_000, takeTheOnlyTurn}
	request := httptest.NewRequestWithContext(t.Context(), "GET", shell+"/files/big", nil)
	request.Header.Set("Authorization", "Bearer acme-token")
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		c.server.ServeHTTP(recorder, request)
	}()
	select {
	case <-ended:
		assert.Equal(t, 1_000_000, recorder.Body.Len())
	case <-time.After(time.Minute):
		t.Fatal("the handler waits for a turn, and keeps the connection")
	}
}
