//go:build !wasm

package store

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// A log may have millions of deltas, and all tenants wait for the one writer. So a commit only marks
// a log as dead and deletes its start, and the rest goes in further commits.

// perCommit is how many things a commit deletes.
const perCommit = 256

// allVersions marks the log of a deleted shell, whose replies are dead too.
const allVersions = math.MaxInt64

func (tx *transaction) discardBelow(key Key, version int64) {
	tx.check(bucket(tx.Tx, trashBucket).Put(key.prefix(), pack(nil, version)))
	tx.emptyTrash(key, perCommit)
}

// emptyTrash deletes up to so many of a shell's dead values, and the mark if that was all.
func (tx *transaction) emptyTrash(key Key, most int) {
	prefix := key.prefix()
	mark := bucket(tx.Tx, trashBucket).Get(prefix)
	if mark == nil {
		return
	}
	below := number(mark, 0)
	deltas := keysBetween(tx.Tx, logBucket, prefix, pack(prefix, below), most)
	for _, k := range deltas {
		tx.deleteValue(logBucket, k)
	}
	var replies [][]byte
	if below == allVersions {
		replies = keysBetween(tx.Tx, repliesBucket, prefix, append(prefix, 0xff), most-len(deltas))
	}
	for _, k := range replies {
		tx.deleteReply(k)
	}
	if len(deltas)+len(replies) < most {
		tx.check(bucket(tx.Tx, trashBucket).Delete(prefix))
	}
}

func (tx *transaction) deleteReply(name []byte) {
	tx.check(tx.charge(keyOf(name).Tenant, 0, -tx.deleteValue(repliesBucket, name), Quota{}))
}

// keysBetween returns copies of up to so many keys of a bucket, from start and before end.
func keysBetween(tx *bolt.Tx, name string, start, end []byte, most int) (keys [][]byte) {
	c := bucket(tx, name).Cursor()
	for k, _ := c.Seek(start); k != nil && bytes.Compare(k, end) < 0 && len(keys) < most; k, _ = c.Next() {
		keys = append(keys, bytes.Clone(k))
	}
	return keys
}

// takeOutTrash deletes all of a shell's dead values.
func (e *embedded) takeOutTrash(key Key) error {
	for {
		marked := false
		err := e.db.View(func(tx *bolt.Tx) error {
			marked = bucket(tx, trashBucket).Get(key.prefix()) != nil
			return nil
		})
		if err != nil || !marked {
			return err
		}
		err = e.update(func(tx *transaction) error {
			tx.emptyTrash(key, perCommit)
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (e *embedded) Sweep(ctx context.Context, shellAge, replyAge time.Duration) (deleted int, err error) {
	now := time.Now()
	deleted, err = e.sweepShells(ctx, now.Add(-shellAge))
	if err != nil {
		return deleted, err
	}
	return deleted, cmp.Or(e.sweepTrash(ctx), e.sweepReplies(ctx, now.Add(-replyAge)))
}

func (e *embedded) sweepShells(ctx context.Context, before time.Time) (deleted int, err error) {
	isOld := func(row []byte) bool { return row != nil && time.Unix(0, number(row, 3)).Before(before) }
	old, err := e.keysWhere(shellsBucket, isOld)
	if err != nil {
		return 0, err
	}
	const shellsPerCommit = 16
	for part := range slices.Chunk(old, shellsPerCommit) {
		count := 0
		err := e.update(func(tx *transaction) error {
			count = 0
			for _, key := range part {
				isLeased := e.lease(key).until.After(time.Now())
				if isOld(bucket(tx.Tx, shellsBucket).Get(key.prefix())) && !isLeased && tx.deleteShell(key) == nil {
					count++
				}
			}
			return nil
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return deleted, err
		}
		deleted += count
	}
	return deleted, nil
}

// keysWhere returns the shells whose rows in a bucket meet a condition.
func (e *embedded) keysWhere(name string, meets func(row []byte) bool) (keys []Key, err error) {
	err = e.db.View(func(tx *bolt.Tx) error {
		return bucket(tx, name).ForEach(func(k, row []byte) error {
			if meets(row) {
				keys = append(keys, keyOf(k))
			}
			return nil
		})
	})
	return keys, err
}

func (e *embedded) sweepTrash(ctx context.Context) error {
	marked, err := e.keysWhere(trashBucket, func([]byte) bool { return true })
	for _, key := range marked {
		if err := cmp.Or(ctx.Err(), e.takeOutTrash(key)); err != nil {
			return err
		}
	}
	return err
}

func (e *embedded) sweepReplies(ctx context.Context, before time.Time) error {
	for ctx.Err() == nil {
		var expired [][]byte
		err := e.db.View(func(tx *bolt.Tx) error {
			expired = keysBetween(tx, expiryBucket, []byte{0}, pack(nil, before.UnixNano()), perCommit)
			return nil
		})
		if err != nil || len(expired) == 0 {
			return err
		}
		err = e.update(func(tx *transaction) error {
			for _, k := range expired {
				tx.check(bucket(tx.Tx, expiryBucket).Delete(k))
				tx.deleteReply(k[8:])
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
