//go:build !wasm

package store

import (
	"bytes"
	"context"
	"io"

	bolt "go.etcd.io/bbolt"
)

// bbolt rewrites a whole page with any of its values, so a value of some size would be copied by
// each small write beside it. It goes in pieces into a bucket of its own, whose sequence is its size.
// A value in a blob is empty in its bucket, and has a row in blobsBucket.
const (
	maxInPage = 1 << 10
	pieceSize = 64 << 10
)

func blobKey(name string, key []byte) []byte { return append([]byte(name), key...) }

func (tx *transaction) putValue(name string, key []byte, v value) {
	parent := bucket(tx.Tx, name)
	if v.blob != "" {
		tx.check(bucket(tx.Tx, blobsBucket).Put(blobKey(name, key), append(pack(nil, v.size), v.blob...)))
	}
	if len(v.inline) <= maxInPage {
		tx.check(parent.Put(key, v.inline))
		return
	}
	pieces, err := parent.CreateBucket(key)
	if err != nil {
		tx.check(err)
		return
	}
	tx.check(pieces.SetSequence(uint64(v.size)))
	for at := 0; at < len(v.inline); at += pieceSize {
		tx.check(pieces.Put(pack(nil, int64(at)), v.inline[at:min(at+pieceSize, len(v.inline))]))
	}
}

// blobOf returns the value of a key if that is in a blob.
func blobOf(tx *bolt.Tx, name string, key []byte) (v value) {
	row := bucket(tx, blobsBucket).Get(blobKey(name, key))
	if row != nil {
		v = value{blob: string(row[8:]), size: number(row, 0)}
	}
	return v
}

// getValue returns a copy, which outlives the transaction.
func getValue(tx *bolt.Tx, name string, key []byte) (v value, found bool) {
	parent := bucket(tx, name)
	if pieces := parent.Bucket(key); pieces != nil {
		buffer := bytes.NewBuffer(make([]byte, 0, pieces.Sequence()))
		_, _ = inPieces{pieces}.WriteTo(buffer) // to memory
		return value{inline: buffer.Bytes(), size: int64(buffer.Len())}, true
	}
	if data := parent.Get(key); len(data) > 0 {
		return value{inline: bytes.Clone(data), size: int64(len(data))}, true
	}
	v = blobOf(tx, name, key)
	return v, v.blob != ""
}

// deleteValue returns the size of the value, which is 0 if there was none.
func (tx *transaction) deleteValue(name string, key []byte) (size int64) {
	parent := bucket(tx.Tx, name)
	if pieces := parent.Bucket(key); pieces != nil {
		size = int64(pieces.Sequence())
		tx.check(parent.DeleteBucket(key))
		return size
	}
	size = int64(len(parent.Get(key)))
	tx.check(parent.Delete(key))
	if size > 0 {
		return size
	}
	v := blobOf(tx.Tx, name, key)
	if v.blob != "" {
		tx.check(bucket(tx.Tx, blobsBucket).Delete(blobKey(name, key)))
		tx.freed = append(tx.freed, v.blob)
	}
	return v.size
}

// inPieces is the Data of a value that has a bucket of its own.
type inPieces struct{ bucket *bolt.Bucket }

func (p inPieces) Size() int64 { return int64(p.bucket.Sequence()) }

func (p inPieces) WriteTo(w io.Writer) (int64, error) {
	return p.Size(), p.bucket.ForEach(func(_, piece []byte) error {
		_, err := w.Write(piece)
		return err
	})
}

// moveLargeValuesOut migrates a bucket from format 1, which had no blobs.
func (e *embedded) moveLargeValuesOut(tx *transaction, name string) error {
	parent := bucket(tx.Tx, name)
	var large [][]byte
	_ = parent.ForEachBucket(func(key []byte) error {
		if parent.Bucket(key).Sequence() > MaxInline {
			large = append(large, bytes.Clone(key))
		}
		return nil
	})
	for _, key := range large {
		v, err := stage(context.Background(), e, keyOf(key), inPieces{parent.Bucket(key)})
		if err != nil {
			return err
		}
		tx.deleteValue(name, key)
		tx.putValue(name, key, v)
	}
	return nil
}
