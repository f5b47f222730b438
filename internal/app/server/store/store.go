// Package store keeps shells durably, each as a log of deltas that starts with a whole one.
package store

import (
	"context"
	"errors"
	"io"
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

// Data is a delta or a reply on its way to a store. WriteTo writes Size bytes, each time that it is called.
type Data interface {
	io.WriterTo
	Size() int64
}

// Throttled is Data that is told of each part of it which has gone through a log that all tenants share,
// by its size there. It may then wait.
type Throttled interface {
	Data
	Logged(bytes int)
}

// Bytes is Data that is in memory.
type Bytes []byte

// Size returns the length.
func (b Bytes) Size() int64 { return int64(len(b)) }

// WriteTo writes all the bytes.
func (b Bytes) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(b)
	return int64(n), err
}

// MaxInline is the most data that a commit itself carries. Anything larger is first written apart,
// as a blob that the commit then names, so no commit is slow and none holds much memory.
const MaxInline = 128 << 10

// A Write adds one version to a shell.
type Write struct {
	Key
	Holder  string
	Version int64 // the version that it follows
	Delta   Data
	Whole   bool // the delta replaces the log
	Quota   Quota

	ReplyKey string // if set, Reply is kept under it, in the same transaction
	Reply    Data
}

// A Store is safe for concurrent use. Each write is atomic, and durable once it returns.
type Store interface {
	// Create adds a shell at version 1.
	Create(ctx context.Context, key Key, settings []byte, labels Labels, whole Data, quota Quota) error
	Get(ctx context.Context, key Key) (Shell, error)
	// List returns in order up to limit shells whose ids come after the given one, and that have all the labels.
	// It leaves out their settings.
	List(ctx context.Context, after Key, labels Labels, limit int) ([]Shell, error)
	// SetLabels replaces a shell's labels. It needs no lease.
	SetLabels(ctx context.Context, key Key, labels Labels) error
	Delete(ctx context.Context, key Key) error

	// Lease takes or renews the right to append, or with a term of 0 gives it up.
	Lease(ctx context.Context, key Key, holder string, term time.Duration) (Shell, error)
	// Append ends the holder's lease. It fails with ErrStale if another has had the lease since.
	Append(ctx context.Context, w Write) error
	// Read gives in order the deltas after a version, up to the shell's or a later one. If each fails because
	// the log is replaced under it, it is called again with the whole delta that has replaced it.
	Read(ctx context.Context, shell Shell, after int64, each func(version, size int64, delta io.Reader) error) error
	// Reply calls use with what a write kept under replyKey, if there is such a thing.
	Reply(ctx context.Context, key Key, replyKey string, use func(size int64, reply io.Reader) error) error

	// Sweep deletes the shells that are not leased and were last written longer ago than
	// shellAge, and replies older than replyAge. It returns how many shells that was.
	// It also deletes what a crash has left behind.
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
