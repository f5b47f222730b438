//go:build !wasm

package store

import (
	"bytes"

	bolt "go.etcd.io/bbolt"
)

// bbolt rewrites a whole page with any of its values, so a large value would be copied by each
// small write beside it. It goes in pieces into a bucket of its own, whose sequence is its size.
const (
	maxInline = 1 << 10
	pieceSize = 64 << 10
)

func (tx *transaction) putBlob(name string, key, data []byte) {
	parent := bucket(tx.Tx, name)
	if len(data) <= maxInline {
		tx.check(parent.Put(key, data))
		return
	}
	pieces, err := parent.CreateBucket(key)
	if tx.check(err); err != nil {
		return
	}
	tx.check(pieces.SetSequence(uint64(len(data))))
	for at := 0; at < len(data); at += pieceSize {
		tx.check(pieces.Put(pack(nil, int64(at)), data[at:min(at+pieceSize, len(data))]))
	}
}

func getBlob(parent *bolt.Bucket, key []byte) []byte {
	pieces := parent.Bucket(key)
	if pieces == nil {
		return parent.Get(key)
	}
	data, c := make([]byte, 0, pieces.Sequence()), pieces.Cursor()
	for k, piece := c.First(); k != nil; k, piece = c.Next() {
		data = append(data, piece...)
	}
	return data
}

// deleteBlobs deletes those whose keys have a prefix, and returns their size.
func (tx *transaction) deleteBlobs(name string, prefix []byte) (size int64) {
	parent := bucket(tx.Tx, name)
	var keys [][]byte
	c := parent.Cursor()
	for k, _ := c.Seek(prefix); bytes.HasPrefix(k, prefix); k, _ = c.Next() {
		keys = append(keys, k)
	}
	for _, key := range keys {
		if pieces := parent.Bucket(key); pieces != nil {
			size += int64(pieces.Sequence())
			tx.check(parent.DeleteBucket(key))
		} else {
			size += int64(len(parent.Get(key)))
			tx.check(parent.Delete(key))
		}
	}
	return size
}
