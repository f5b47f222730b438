//go:build !wasm

package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// The store keeps nothing in a database session, not even a setting, so that a pooler such as
// PgBouncer may give each transaction another one.

func connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the URL is malformed") // pgx would quote it, with what may be a password
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = max(config.MaxConns, 16)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	if !strings.Contains(url, "default_query_exec_mode") {
		pooled, err := isBehindPooler(ctx, config.ConnConfig)
		if err != nil {
			return nil, err
		}
		if pooled { // a prepared statement would stay behind in one session
			config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// isBehindPooler compares the process id that a connection is greeted with to that of the process
// which answers it. A pooler makes up the first, as it has no one process to name.
func isBehindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var answering uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&answering)
	return answering != conn.PgConn().PID(), err
}

// newTransaction begins a batch for transact. Writes are ordered by row locks and must see what the
// last holder committed, so they need this isolation, whatever the database's default is.
func newTransaction() *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	return batch
}

// transact sends a transaction with its commit, in one round trip.
func (p *postgres) transact(ctx context.Context, batch *pgx.Batch) error {
	batch.Queue(`COMMIT`)
	return p.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		err := conn.SendBatch(ctx, batch).Close()
		const idle = 'I'
		if conn.Conn().PgConn().TxStatus() != idle {
			_, _ = conn.Exec(ctx, `ROLLBACK`) // failing that, the pool drops the connection
		}
		return err
	})
}

// change runs one statement as a transaction, and returns how many rows it gave or changed.
func (p *postgres) change(ctx context.Context, statement string, args ...any) (rows int, err error) {
	batch := newTransaction()
	batch.Queue(statement, args...).Exec(func(tag pgconn.CommandTag) error {
		rows = int(tag.RowsAffected())
		return nil
	})
	err = p.transact(ctx, batch)
	return rows, p.translate(err)
}
