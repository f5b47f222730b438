//go:build !wasm

package store

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
)

// bulkSettings keep a blob from holding up the commits of others. They last for one transaction, and none bears on durability.
// Any transaction may be the one that writes a blob's part of the log, so all have them while a blob is being written.
var bulkSettings = []string{
	// A new file of the log is otherwise filled with zeros first, while every commit waits.
	`SELECT set_config('wal_init_zero', 'off', true) WHERE has_parameter_privilege('wal_init_zero', 'SET')`,
	// The system otherwise gathers the pages that the database evicts, and writes them all at once.
	`SELECT set_config('backend_flush_after', '256kB', true)`,
}

// bulk knows whether blobs are being written, and which of bulkSettings the database accepts.
type bulk struct {
	writers atomic.Int32
	allowed []string
}

// findBulkSettings tries each, as PostgreSQL before 15 and managed databases may refuse one.
func (p *postgres) findBulkSettings(ctx context.Context) error {
	for _, setting := range bulkSettings {
		_, err := p.pool.Exec(ctx, setting)
		if _, isRefused := errors.AsType[*pgconn.PgError](err); isRefused {
			continue
		}
		if err != nil {
			return err
		}
		p.bulk.allowed = append(p.bulk.allowed, setting)
	}
	return nil
}

func (b *bulk) begin() (end func()) {
	b.writers.Add(1)
	return func() { b.writers.Add(-1) }
}

// settings returns the statements with which a transaction should start now.
func (b *bulk) settings() []string {
	if b.writers.Load() == 0 {
		return nil
	}
	return b.allowed
}
