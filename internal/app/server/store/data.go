//go:build !wasm

package store

import (
	"bytes"
	"context"
	"errors"
	"io"
)

// pageSize is about how much of a log is read at once.
const pageSize = 256 << 10

var (
	errBlobGone  = errors.New("a blob is missing or cut short")
	errWrongSize = errors.New("the data is not of the size that it declared")
)

// A value is data as a store has it: inline, or in a blob.
type value struct {
	inline []byte
	blob   string
	size   int64
}

// An entry is one delta of a log.
type entry struct {
	version int64
	value
}

// A backend is what the two stores do in their own ways.
type backend interface {
	Get(ctx context.Context, key Key) (Shell, error)
	usedBytes(ctx context.Context, tenant string) (int64, error)
	// writeBlob returns once the blob is durable. If no commit comes to name it, it is swept.
	writeBlob(ctx context.Context, key Key, data Data) (name string, err error)
	// openBlob fails, at once or in reading, with errBlobGone if the blob has been deleted.
	openBlob(ctx context.Context, name string) (io.ReadCloser, error)
	// page returns some entries after a version, from one moment. It has none if the shell is gone.
	page(ctx context.Context, shell Shell, after int64) ([]entry, error)
}

func sizeOf(data Data) int64 {
	if data == nil {
		return 0
	}
	return data.Size()
}

// stage makes data, which may be nil, ready for a commit.
func stage(ctx context.Context, b backend, key Key, data Data) (v value, err error) {
	v = value{inline: []byte{}, size: sizeOf(data)}
	if v.size > MaxInline {
		v.blob, err = b.writeBlob(ctx, key, data)
		return v, err
	}
	if v.size == 0 {
		return v, nil
	}
	buffer := bytes.NewBuffer(make([]byte, 0, v.size))
	if _, err := data.WriteTo(buffer); err != nil {
		return v, err
	}
	v.inline = buffer.Bytes()
	if int64(len(v.inline)) != v.size {
		return v, errWrongSize
	}
	return v, nil
}

// stageWhole is stage for a new shell. What its commit is bound to refuse is not written first.
func stageWhole(ctx context.Context, b backend, key Key, whole Data, quota Quota) (value, error) {
	if whole.Size() > MaxInline {
		if _, err := b.Get(ctx, key); err == nil {
			return value{}, ErrExists
		}
		if err := checkRoom(ctx, b, key.Tenant, whole.Size(), quota); err != nil {
			return value{}, err
		}
	}
	return stage(ctx, b, key, whole)
}

// stageWrite is the same for a write. After an error, the delta may have a blob.
func stageWrite(ctx context.Context, b backend, w Write) (delta, reply value, err error) {
	growth := w.Delta.Size() + sizeOf(w.Reply)
	if growth > MaxInline {
		shell, err := b.Get(ctx, w.Key)
		if err != nil {
			return delta, reply, err
		}
		if w.Whole {
			growth -= shell.Bytes
		}
		if err := checkRoom(ctx, b, w.Tenant, growth, w.Quota); err != nil {
			return delta, reply, err
		}
	}
	delta, err = stage(ctx, b, w.Key, w.Delta)
	if err == nil {
		reply, err = stage(ctx, b, w.Key, w.Reply)
	}
	return delta, reply, err
}

func checkRoom(ctx context.Context, b backend, tenant string, growth int64, quota Quota) error {
	used, err := b.usedBytes(ctx, tenant)
	if err == nil && growth > 0 && used+growth > quota.Bytes {
		return ErrBytes
	}
	return err
}

// readLog holds no transaction or connection while each works. If the log is replaced meanwhile,
// it goes on with the whole delta that has replaced it.
func readLog(ctx context.Context, b backend, shell Shell, after int64, each func(int64, int64, io.Reader) error) error {
	missing := ""
	for after < shell.Version {
		entries, err := b.page(ctx, shell, after)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			return ErrNotFound
		}
		for _, e := range entries {
			err := e.read(ctx, b, func(size int64, r io.Reader) error { return each(e.version, size, r) })
			if errors.Is(err, errBlobGone) && e.blob != missing {
				missing = e.blob
				break
			}
			if err != nil {
				return err
			}
			after = e.version
		}
	}
	return nil
}

// read returns the store's own error if there is one, whatever use made of it.
func (v value) read(ctx context.Context, b backend, use func(size int64, r io.Reader) error) error {
	if v.blob == "" {
		return use(int64(len(v.inline)), bytes.NewReader(v.inline))
	}
	blob, err := b.openBlob(ctx, v.blob)
	if err != nil {
		return err
	}
	defer func() { _ = blob.Close() }()
	reader := &blobReader{source: blob, left: v.size}
	err = use(v.size, reader)
	if reader.err != nil {
		return reader.err
	}
	return err
}

// A blobReader gives exactly the bytes that a blob should have, or keeps why it could not.
type blobReader struct {
	source io.Reader
	left   int64
	err    error
}

func (r *blobReader) Read(buffer []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.source.Read(buffer[:min(int64(len(buffer)), r.left)])
	r.left -= int64(n)
	if err == io.EOF {
		err = errBlobGone
	}
	if r.left > 0 && err != nil {
		r.err = err
	}
	return n, r.err
}

// A pieceWriter hands on what it is given in pieces of one size.
type pieceWriter struct {
	piece   []byte
	written int64
	put     func(piece []byte) error
}

// writeInPieces calls put with all of data, in order. A piece is valid only during the call.
func writeInPieces(data Data, size int, put func(piece []byte) error) error {
	w := &pieceWriter{piece: make([]byte, 0, min(int64(size), data.Size())), put: put}
	if _, err := data.WriteTo(w); err != nil {
		return err
	}
	if w.written != data.Size() {
		return errWrongSize
	}
	if len(w.piece) == 0 {
		return nil
	}
	return put(w.piece)
}

func (w *pieceWriter) Write(data []byte) (n int, err error) {
	for n < len(data) && err == nil {
		part := data[n:min(len(data), n+cap(w.piece)-len(w.piece))]
		w.piece = append(w.piece, part...)
		n += len(part)
		if len(w.piece) == cap(w.piece) {
			err = w.put(w.piece)
			w.piece = w.piece[:0]
		}
	}
	w.written += int64(n)
	return n, err
}
