//go:build !wasm

package store

import (
	"context"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// The files are numbered from 001. One that has been released is never changed.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the schema up to date. Replicas that start together take turns.
func migrate(ctx context.Context, tx pgx.Tx) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('vsh_migrations'));
		CREATE TABLE IF NOT EXISTS vsh_migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())`); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM vsh_migrations`).Scan(&version); err != nil {
		return err
	} else if version > len(files) {
		return fmt.Errorf("its schema is version %d, from a newer vsh", version)
	}
	for ; version < len(files); version++ {
		statements, err := migrations.ReadFile("migrations/" + files[version].Name())
		if err == nil {
			_, err = tx.Exec(ctx, string(statements))
		}
		if err == nil {
			_, err = tx.Exec(ctx, `INSERT INTO vsh_migrations VALUES ($1)`, version+1)
		}
		if err != nil {
			return fmt.Errorf("migration %d: %w", version+1, err)
		}
	}
	return nil
}
