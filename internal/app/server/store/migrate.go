//go:build !wasm

package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// The files are numbered from 001. One that has been released is never changed.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the schema up to date. If it is, this only reads, so the role needs no right to create.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		return applyMigrations(ctx, tx)
	})
	const insufficientPrivilege, noSchema = "42501", "3F000"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if ok && (failure.Code == insufficientPrivilege || failure.Code == noSchema) {
		return fmt.Errorf("%w; as the schema's owner, first run: vsh serve migrate --store URL --grant %s", err, pool.Config().ConnConfig.User)
	}
	return err
}

func applyMigrations(ctx context.Context, tx pgx.Tx) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	// Replicas that start together take turns.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('vsh_migrations'))`); err != nil {
		return err
	}
	version, err := schemaVersion(ctx, tx)
	if err != nil {
		return err
	}
	if version > len(files) {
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

// schemaVersion returns the number of the last migration, and makes their table if there is none.
func schemaVersion(ctx context.Context, tx pgx.Tx) (version int, err error) {
	var exists bool
	if err := tx.QueryRow(ctx, `SELECT to_regclass('vsh_migrations') IS NOT NULL`).Scan(&exists); err != nil {
		return 0, err
	}
	if exists {
		err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM vsh_migrations`).Scan(&version)
	} else {
		_, err = tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS vsh_migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())`)
	}
	return version, err
}

// Migrate brings a PostgreSQL store's schema up to date, apart from any server. If role is not
// empty, it is given all that a server needs, which is to read and write rows. If
// the owner can, it also lets the role use all of bulkSettings.
func Migrate(ctx context.Context, url, role string) error {
	if !isPostgres(url) {
		return errors.New("want a postgres:// URL; a folder needs no separate migration")
	}
	p, err := connect(ctx, url)
	if err != nil {
		return err
	}
	pool := p.pool
	defer pool.Close()
	if err := migrate(ctx, pool); err != nil || role == "" {
		return err
	}
	rows, _ := pool.Query(ctx, `SELECT format('GRANT USAGE ON SCHEMA %I TO %I', current_schema(), $1::text)
		UNION ALL SELECT format('GRANT %s ON %I TO %I',
				CASE tablename WHEN 'vsh_migrations' THEN 'SELECT' ELSE 'SELECT, INSERT, UPDATE, DELETE' END, tablename, $1::text)
			FROM pg_tables WHERE schemaname = current_schema() AND starts_with(tablename, 'vsh_')
		UNION ALL SELECT format('GRANT EXECUTE ON FUNCTION %s TO %I', oid::regprocedure, $1::text)
			FROM pg_proc WHERE pronamespace = quote_ident(current_schema())::regnamespace AND starts_with(proname, 'vsh_')
		UNION ALL SELECT format('GRANT SET ON PARAMETER wal_init_zero TO %I', $1::text)
			WHERE current_setting('is_superuser')::boolean AND current_setting('server_version_num')::integer >= 150000`, role)
	grants, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err == nil {
		_, err = pool.Exec(ctx, strings.Join(grants, ";"))
	}
	return err
}
