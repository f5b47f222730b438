//go:build !wasm

package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
)

// A blob in PostgreSQL is written, read and deleted a few pieces at a time, each in a transaction
// of its own. So none keeps a connection or a lock from others, or leaves them much to flush.
// migrations/003.sql describes its life.

const blobPiece = 256 << 10

func (p *postgres) writeBlob(ctx context.Context, key Key, data Data) (string, error) {
	defer p.bulk.begin()()
	name := rand.Text()
	_, err := p.change(ctx, `INSERT INTO vsh_blobs (name, tenant, id) VALUES ($1, $2, $3)`, name, key.Tenant, key.ID)
	if err != nil {
		return "", err
	}
	number := 0
	room := make([]byte, 0, packer().MaxEncodedSize(blobPiece))
	err = writeInPieces(data, blobPiece, func(piece []byte) error {
		stored, isPacked := compress(piece, room)
		added, err := p.change(ctx, `WITH alive AS (UPDATE vsh_blobs SET expires = DEFAULT WHERE name = $1 AND isfinite(expires) RETURNING name)
			INSERT INTO vsh_pieces (blob, piece, data, is_packed) SELECT name, $2, $3, $4 FROM alive`, name, number, stored, isPacked)
		number++
		if err == nil && added == 0 {
			return errBlobGone
		}
		if throttled, ok := data.(Throttled); ok && err == nil {
			throttled.Logged(len(stored))
		}
		return err
	})
	if err != nil {
		p.abandonBlob(ctx, key, name)
		return "", err
	}
	return name, nil
}

func (p *postgres) openBlob(ctx context.Context, name string) (io.ReadCloser, error) {
	return io.NopCloser(&pieceReader{ctx: ctx, store: p, name: name}), nil
}

type pieceReader struct {
	ctx    context.Context
	store  *postgres
	name   string
	next   int
	unread []byte
	room   []byte // for a piece that is unpacked
}

func (r *pieceReader) Read(buffer []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.fetch(); err != nil {
			return 0, err
		}
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pieceReader) fetch() error {
	var data []byte
	var isPacked bool
	row := r.store.pool.QueryRow(r.ctx, `SELECT data, is_packed FROM vsh_pieces WHERE blob = $1 AND piece = $2`, r.name, r.next)
	err := row.Scan(&data, &isPacked)
	if errors.Is(err, pgx.ErrNoRows) {
		return io.EOF
	}
	if err != nil {
		return r.store.translate(err)
	}
	if isPacked {
		if r.room, err = unpacker().DecodeAll(data, r.room[:0]); err != nil {
			return err
		}
		data = r.room
	}
	r.unread = data
	r.next++
	return nil
}

// abandonBlob deletes the blob of a write that has failed, unless its commit was made after all.
func (p *postgres) abandonBlob(ctx context.Context, key Key, name string) {
	if name == "" {
		return
	}
	_, _ = p.change(ctx, `UPDATE vsh_blobs SET expires = '-infinity' WHERE name = $1 AND isfinite(expires)`, name) // else it expires
	p.collectBlobsOf(ctx, key)
}

// collectBlobsOf is the work of whoever made the garbage, so that none can make it faster than it goes.
func (p *postgres) collectBlobsOf(ctx context.Context, key Key) {
	_ = p.collectBlobs(ctx, `AND tenant = $1 AND id = $2`, key.Tenant, key.ID) // else Sweep does
}

func (p *postgres) sweepBlobs(ctx context.Context) error {
	_, err := p.change(ctx, `UPDATE vsh_blobs SET expires = '-infinity' WHERE name IN
		(SELECT name FROM vsh_blobs WHERE expires < 'infinity' AND expires < now() AND isfinite(expires) FOR NO KEY UPDATE SKIP LOCKED)`)
	if err != nil {
		return err
	}
	return p.collectBlobs(ctx, "")
}

// collectBlobs deletes the dead blobs that meet a further condition.
func (p *postgres) collectBlobs(ctx context.Context, condition string, args ...any) error {
	rows, _ := p.pool.Query(ctx, `SELECT name FROM vsh_blobs WHERE expires = '-infinity' `+condition, args...)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, name := range names {
		if err == nil {
			err = p.deleteBlob(ctx, name)
		}
	}
	return err
}

func (p *postgres) deleteBlob(ctx context.Context, name string) (err error) {
	for deleted := -1; deleted != 0; {
		deleted, err = p.change(ctx, `DELETE FROM vsh_pieces WHERE blob = $1 AND piece = ANY (ARRAY
			(SELECT piece FROM vsh_pieces WHERE blob = $1 ORDER BY piece LIMIT 16))`, name)
		if err != nil {
			return err
		}
	}
	_, err = p.change(ctx, `DELETE FROM vsh_blobs WHERE name = $1`, name)
	return err
}
