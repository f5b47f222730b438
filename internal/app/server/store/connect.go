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

// Behind a pooler such as PgBouncer, which may give each transaction another session, the store keeps
// nothing in a session, not even a setting.

func connect(ctx context.Context, url string) (*postgres, error) {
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
	p := &postgres{}
	if !strings.Contains(url, "default_query_exec_mode") {
		pooled, err := isBehindPooler(ctx, config.ConnConfig)
		if err != nil {
			return nil, err
		}
		if pooled { // a prepared statement would stay behind in one session
			config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		p.hasSessions = !pooled
	}
	if p.hasSessions {
		config.AfterConnect = setIsolation
	}
	p.pool, err = pgxpool.NewWithConfig(ctx, config)
	return p, err
}

// isolation is needed whatever the database's default is: writes are ordered by row locks, and must
// see what the last holder committed.
const isolation = `ISOLATION LEVEL READ COMMITTED`

// setIsolation saves each transaction of a session its BEGIN and COMMIT, as a batch is a transaction anyway.
func setIsolation(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SET SESSION CHARACTERISTICS AS TRANSACTION `+isolation)
	return err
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

// newTransaction begins a batch for transact.
func (p *postgres) newTransaction() *pgx.Batch {
	batch := &pgx.Batch{}
	if !p.hasSessions {
		batch.Queue(`BEGIN ` + isolation)
	}
	for _, setting := range p.bulk.settings() {
		batch.Queue(setting)
	}
	return batch
}

// transact sends a transaction with its commit, in one round trip.
func (p *postgres) transact(ctx context.Context, batch *pgx.Batch) error {
	if !p.hasSessions {
		batch.Queue(`COMMIT`)
	}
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
	batch := p.newTransaction()
	batch.Queue(statement, args...).Exec(func(tag pgconn.CommandTag) error {
		rows = int(tag.RowsAffected())
		return nil
	})
	err = p.transact(ctx, batch)
	return rows, p.translate(err)
}
