//go:build !wasm

package store

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgres sends each commit as one batch, which is one transaction and one round trip. So a
// replica that stalls between statements holds no lock. All times are the database's.
type postgres struct {
	pool        *pgxpool.Pool
	hasSessions bool // each connection is one session of the database, with no pooler between
	bulk        bulk
}

func openPostgres(ctx context.Context, url string) (Store, error) {
	p, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	err = migrate(ctx, p.pool)
	if err == nil {
		err = p.findBulkSettings(ctx)
	}
	if err != nil {
		p.pool.Close()
		return nil, err
	}
	return p, nil
}

// translate turns the database's errors into the store's.
func (p *postgres) translate(err error) error {
	var failure *pgconn.PgError
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return ErrNotFound
	case !errors.As(err, &failure):
		return err
	}
	switch failure.Code {
	case "VS001":
		return ErrNotFound
	case "VS002":
		return ErrStale
	case "VS003":
		return ErrShells
	case "VS004":
		return ErrBytes
	case "23505":
		if failure.TableName == "vsh_shells" {
			return ErrExists
		}
	case "57P01": // the database is going down, and takes every connection with it
		p.pool.Reset()
	}
	return err
}

func (p *postgres) send(ctx context.Context, batch *pgx.Batch) error {
	return p.translate(p.transact(ctx, batch))
}

func queueDelta(batch *pgx.Batch, key Key, version int64, delta value) {
	batch.Queue(`INSERT INTO vsh_log (tenant, id, version, data, blob, blob_size) VALUES ($1, $2, $3, $4, $5, $6)`,
		key.Tenant, key.ID, version, delta.inline, delta.blob, delta.blobSize())
}

func (v value) blobSize() int64 { return v.size - int64(len(v.inline)) }

func (p *postgres) usedBytes(ctx context.Context, tenant string) (used int64, err error) {
	err = p.pool.QueryRow(ctx, `SELECT coalesce(sum(bytes), 0)::bigint FROM vsh_usage WHERE tenant = $1`, tenant).Scan(&used)
	return used, p.translate(err)
}

func (p *postgres) Create(ctx context.Context, key Key, settings []byte, labels Labels, data Data, quota Quota) error {
	whole, err := stageWhole(ctx, p, key, data, quota)
	if err != nil {
		return err
	}
	batch := p.newTransaction()
	batch.Queue(`INSERT INTO vsh_shells (tenant, id, settings, version, bytes, labels) VALUES ($1, $2, $3, 1, $4, $5)`,
		key.Tenant, key.ID, append([]byte{}, settings...), whole.size, labels.json())
	queueDelta(batch, key, 1, whole)
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext('vsh_shells'), hashtext($1))`, key.Tenant) // for an exact count
	batch.Queue(`SELECT vsh_charge($1, $2, 1, $3, $4, $5)`, key.Tenant, key.ID, whole.size+int64(len(settings)), quota.Shells, quota.Bytes)
	err = p.send(ctx, batch)
	if err != nil {
		p.abandonBlob(ctx, key, whole.blob)
	}
	return err
}

const shellColumns = `tenant, id, settings, version, bytes, created, updated, nullif(labels, '{}')`

func scanShell(row pgx.Row) (s Shell, err error) {
	err = row.Scan(&s.Tenant, &s.ID, &s.Settings, &s.Version, &s.Bytes, &s.Created, &s.Updated, &s.Labels)
	return s, err
}

func (p *postgres) Get(ctx context.Context, key Key) (Shell, error) {
	s, err := scanShell(p.pool.QueryRow(ctx, `SELECT `+shellColumns+` FROM vsh_shells WHERE tenant = $1 AND id = $2`, key.Tenant, key.ID))
	return s, p.translate(err)
}

func (p *postgres) List(ctx context.Context, after Key, labels Labels, limit int) ([]Shell, error) {
	condition := `tenant = $1 AND id > $2`
	args := []any{after.Tenant, after.ID, limit}
	if len(labels) > 0 {
		condition += ` AND labels <> '{}' AND labels @> $4` // the first lets the index be used
		args = append(args, labels.json())
	}
	columns := strings.Replace(shellColumns, "settings", "NULL::bytea", 1)
	rows, _ := p.pool.Query(ctx, `SELECT `+columns+` FROM vsh_shells WHERE `+condition+` ORDER BY id LIMIT $3`, args...)
	shells, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (Shell, error) { return scanShell(row) })
	return shells, p.translate(err)
}

func (p *postgres) SetLabels(ctx context.Context, key Key, labels Labels) error {
	changed, err := p.change(ctx, `UPDATE vsh_shells SET labels = $3 WHERE tenant = $1 AND id = $2`, key.Tenant, key.ID, labels.json())
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}

// deleteShells deletes the shells that meet a condition, and returns how many.
func (p *postgres) deleteShells(ctx context.Context, condition string, args ...any) (int, error) {
	return p.change(ctx, `WITH gone AS (DELETE FROM vsh_shells WHERE `+condition+` RETURNING tenant, id, bytes + reply_bytes + length(settings) AS size)
		SELECT vsh_charge(tenant, id, -1, -size, 0, 0) FROM (SELECT * FROM gone ORDER BY tenant, hashtext(id) & 63) AS in_lock_order`, args...)
}

func (p *postgres) Delete(ctx context.Context, key Key) error {
	deleted, err := p.deleteShells(ctx, `tenant = $1 AND id = $2`, key.Tenant, key.ID)
	if err == nil && deleted == 0 {
		return ErrNotFound
	}
	if err == nil {
		p.collectBlobsOf(ctx, key)
	}
	return err
}

// Lease does not wait for the disk: if a crash loses it, the holder's append is refused.
func (p *postgres) Lease(ctx context.Context, key Key, holder string, term time.Duration) (Shell, error) {
	var s Shell
	batch := p.newTransaction()
	batch.Queue(`UPDATE vsh_shells SET holder = CASE WHEN $4::interval > '0' THEN $3 ELSE '' END, leased_until = now() + $4
		FROM set_config('synchronous_commit', 'off', true)
		WHERE tenant = $1 AND id = $2 AND (holder IN ('', $3) OR leased_until < now()) RETURNING `+shellColumns, key.Tenant, key.ID, holder, term,
	).QueryRow(func(row pgx.Row) (err error) {
		s, err = scanShell(row)
		return err
	})
	err := p.transact(ctx, batch)
	if errors.Is(err, pgx.ErrNoRows) {
		if _, err = p.Get(ctx, key); err == nil {
			err = ErrBusy
		}
	}
	return s, p.translate(err)
}

func (p *postgres) Append(ctx context.Context, w Write) error {
	delta, reply, err := stageWrite(ctx, p, w)
	if err == nil {
		err = p.advance(ctx, w, delta, reply)
	}
	if err != nil {
		p.abandonBlob(ctx, w.Key, delta.blob)
		p.abandonBlob(ctx, w.Key, reply.blob)
	} else if w.Whole {
		p.collectBlobsOf(ctx, w.Key)
	}
	return err
}

// appendPlainly is the commit of most runs, as one statement. If it reports false it has changed nothing,
// and vsh_advance will say why. The row of vsh_usage is there since the shell was made.
func (p *postgres) appendPlainly(ctx context.Context, w Write, delta []byte) (bool, error) {
	added, err := p.change(ctx, `WITH moved AS (
			UPDATE vsh_shells SET version = version + 1, bytes = bytes + $6, updated = now(), holder = '', leased_until = '-infinity'
			WHERE tenant = $1 AND id = $2 AND version = $3 AND holder = $4
				AND (SELECT sum(bytes) FROM vsh_usage WHERE tenant = $1) + $6::bigint <= $7::bigint
			RETURNING version
		), charged AS (
			UPDATE vsh_usage SET bytes = bytes + $6 FROM moved WHERE tenant = $1 AND shard = hashtext($2) & 63
		)
		INSERT INTO vsh_log (tenant, id, version, data) SELECT $1, $2, version, $5 FROM moved`,
		w.Tenant, w.ID, w.Version, w.Holder, delta, len(delta), w.Quota.Bytes)
	return added > 0 && err == nil, err
}

func (p *postgres) advance(ctx context.Context, w Write, delta, reply value) error {
	if !w.Whole && w.ReplyKey == "" && delta.blob == "" && reply.size == 0 {
		if done, err := p.appendPlainly(ctx, w, delta.inline); done || err != nil {
			return err
		}
	}
	batch := p.newTransaction()
	batch.Queue(`SELECT vsh_advance($1, $2, $3, $4, $5, $6, $7, $8)`,
		w.Tenant, w.ID, w.Holder, w.Version, delta.size, w.Whole, reply.size, w.Quota.Bytes)
	queueDelta(batch, w.Key, w.Version+1, delta)
	if w.ReplyKey != "" {
		batch.Queue(`INSERT INTO vsh_replies (tenant, id, key, data, blob, blob_size) VALUES ($1, $2, $3, $4, $5, $6)`,
			w.Tenant, w.ID, w.ReplyKey, reply.inline, reply.blob, reply.blobSize())
	}
	return p.send(ctx, batch)
}

func (p *postgres) Read(ctx context.Context, shell Shell, after int64, each func(int64, int64, io.Reader) error) error {
	return readLog(ctx, p, shell, after, each)
}

func (p *postgres) page(ctx context.Context, shell Shell, after int64) ([]entry, error) {
	rows, _ := p.pool.Query(ctx, `SELECT version, data, blob, blob_size FROM (
			SELECT *, sum(length(data)) OVER (ORDER BY version) - length(data) AS earlier
			FROM (SELECT * FROM vsh_log WHERE tenant = $1 AND id = $2 AND version > $3 ORDER BY version LIMIT 256) AS next
		) AS measured
		WHERE earlier < $4 AND EXISTS (SELECT FROM vsh_shells WHERE tenant = $1 AND id = $2 AND created = $5) ORDER BY version`,
		shell.Tenant, shell.ID, after, pageSize, shell.Created)
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e entry, err error) {
		err = row.Scan(&e.version, &e.inline, &e.blob, &e.size)
		return e, err
	})
	return entries, p.translate(err)
}

func (p *postgres) Reply(ctx context.Context, key Key, replyKey string, use func(int64, io.Reader) error) error {
	var reply value
	row := p.pool.QueryRow(ctx, `SELECT data, blob, blob_size FROM vsh_replies WHERE tenant = $1 AND id = $2 AND key = $3`,
		key.Tenant, key.ID, replyKey)
	err := row.Scan(&reply.inline, &reply.blob, &reply.size)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	if err != nil {
		return p.translate(err)
	}
	return reply.read(ctx, p, use)
}

// Sweep locks shells before usage, as writes do, and passes over those that are being written.
func (p *postgres) Sweep(ctx context.Context, shellAge, replyAge time.Duration) (deleted int, err error) {
	for count := -1; count != 0 && err == nil; deleted += count {
		count, err = p.deleteShells(ctx, `(tenant, id) IN (SELECT tenant, id FROM vsh_shells
			WHERE updated < now() - $1::interval AND leased_until < now() LIMIT 1000 FOR UPDATE SKIP LOCKED)`, shellAge)
	}
	for count := -1; count != 0 && err == nil; {
		count, err = p.change(ctx, `WITH owners AS (
				SELECT tenant, id FROM vsh_shells WHERE (tenant, id) IN (SELECT tenant, id FROM vsh_replies WHERE created < now() - $1::interval LIMIT 1000)
				FOR NO KEY UPDATE SKIP LOCKED
			), gone AS (
				DELETE FROM vsh_replies r USING owners o WHERE (r.tenant, r.id) = (o.tenant, o.id) AND r.created < now() - $1::interval
				RETURNING r.tenant, r.id, length(r.data) + r.blob_size AS size
			), freed AS (
				UPDATE vsh_shells s SET reply_bytes = reply_bytes - g.size FROM (SELECT tenant, id, sum(size)::bigint AS size FROM gone GROUP BY 1, 2) g
				WHERE (s.tenant, s.id) = (g.tenant, g.id) RETURNING g.*
			)
			SELECT vsh_charge(tenant, id, 0, -size, 0, 0) FROM (SELECT * FROM freed ORDER BY tenant, hashtext(id) & 63) AS in_lock_order`, replyAge)
	}
	if err == nil {
		err = p.sweepBlobs(ctx)
	}
	return deleted, p.translate(err)
}

func (p *postgres) Ping(ctx context.Context) error { return p.pool.Ping(ctx) }

func (p *postgres) Close() error {
	p.pool.Close()
	return nil
}
