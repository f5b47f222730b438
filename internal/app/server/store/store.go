// Package store keeps shells durably, each as a log of deltas that starts with a whole one.
package store

import (
	"context"
	"errors"
	"strings"
	"time"
)

// The refusals of a store. Any other error means that it is down or full, and that a write may
// or may not have been made.
var (
	ErrNotFound = errors.New("no such shell")
	ErrExists   = errors.New("the shell exists")
	ErrBusy     = errors.New("another replica holds the shell")
	ErrStale    = errors.New("another replica has taken the shell over")
	ErrShells   = errors.New("the tenant has as many shells as its quota allows")
	ErrBytes    = errors.New("the tenant's quota of stored bytes is used up")
)

// A Key names a shell. Neither part has a NUL or invalid UTF-8.
type Key struct{ Tenant, ID string }

// A Shell is what is known of a shell without reading its log.
type Shell struct {
	Key
	Settings         []byte
	Version          int64 // of its last delta, counting from 1
	Bytes            int64 // in its log
	Created, Updated time.Time
	Labels           Labels
}

// Labels are what a tenant finds its shells by. Names and values are UTF-8 without a NUL.
type Labels map[string]string

// A Quota bounds a tenant. A write that does not add to the bytes is never refused for them.
type Quota struct{ Shells, Bytes int64 }

// A Write adds one version to a shell.
type Write struct {
	Key
	Holder  string
	Version int64 // the version that it follows
	Delta   []byte
	Whole   bool // the delta replaces the log
	Quota   Quota

	ReplyKey string // if set, Reply is kept under it, in the same transaction
	Reply    []byte
}

// A Store is safe for concurrent use. Each write is atomic, and durable once it returns.
type Store interface {
	// Create adds a shell at version 1.
	Create(ctx context.Context, key Key, settings []byte, labels Labels, whole []byte, quota Quota) error
	Get(ctx context.Context, key Key) (Shell, error)
	// List returns in order up to limit shells whose ids come after the given one, and that have all the labels.
	List(ctx context.Context, after Key, labels Labels, limit int) ([]Shell, error)
	// SetLabels replaces a shell's labels. It needs no lease.
	SetLabels(ctx context.Context, key Key, labels Labels) error
	Delete(ctx context.Context, key Key) error

	// Lease takes or renews the right to append, or with a term of 0 gives it up.
	Lease(ctx context.Context, key Key, holder string, term time.Duration) (Shell, error)
	// Append ends the holder's lease. It fails with ErrStale if another has had the lease since.
	Append(ctx context.Context, w Write) error
	// Read gives in order the deltas after a version, from one moment. They are valid only during the call.
	Read(ctx context.Context, key Key, after int64, each func(version int64, delta []byte) error) error
	// Reply returns what a write kept under replyKey, or nil.
	Reply(ctx context.Context, key Key, replyKey string) ([]byte, error)

	// Sweep deletes the shells that are not leased and were last written longer ago than
	// shellAge, and replies older than replyAge. It returns how many shells that was.
	Sweep(ctx context.Context, shellAge, replyAge time.Duration) (int, error)
	Ping(ctx context.Context) error
	Close() error
}

// Open opens a PostgreSQL database by its URL, or else the embedded store in a folder.
func Open(ctx context.Context, location string) (Store, error) {
	switch {
	case !strings.Contains(location, "://"):
		return openEmbedded(location)
	case isPostgres(location):
		return openPostgres(ctx, location)
	}
	return nil, errors.New("want a folder or a postgres:// URL")
}

func isPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}
