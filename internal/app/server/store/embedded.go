//go:build !wasm

package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// The buckets. A shell's prefix is its tenant and id, each followed by a NUL.
const (
	shellsBucket  = "shells"  // prefix: version, bytes, created, updated, settings
	logBucket     = "log"     // prefix, version: a delta
	repliesBucket = "replies" // prefix, key: a reply
	expiryBucket  = "expiry"  // time, prefix, key: nothing
	usageBucket   = "usage"   // tenant: shells, bytes
	labelsBucket  = "labels"  // prefix: the labels, as JSON
	byLabelBucket = "byLabel" // tenant, name, value, id: nothing

	embeddedFormat = 1 // the sequence number of shellsBucket
)

// embedded is a bbolt file, which one process opens at a time. So its leases stay in memory.
type embedded struct {
	batcher
	leaseMu sync.Mutex
	leases  map[Key]lease
}

type lease struct {
	holder string
	until  time.Time
}

func openEmbedded(dir string) (Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Writing the list of free pages would make every commit cost in proportion to the file.
	db, err := bolt.Open(filepath.Join(dir, "shells.db"), 0o600,
		&bolt.Options{Timeout: 2 * time.Second, NoFreelistSync: true, FreelistType: bolt.FreelistMapType})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another server is using it; replicas need PostgreSQL")
	} else if err != nil {
		return nil, err
	}
	if err := db.Update(prepare); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if folder, err := os.Open(dir); err == nil { // so that a new file keeps its name through a power cut
		_, _ = folder.Sync(), folder.Close() // Windows cannot, and need not
	}
	return &embedded{batcher: batcher{db: db}, leases: map[Key]lease{}}, nil
}

func prepare(tx *bolt.Tx) error {
	for _, name := range []string{shellsBucket, logBucket, repliesBucket, expiryBucket, usageBucket, labelsBucket, byLabelBucket} {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	if format := bucket(tx, shellsBucket).Sequence(); format > embeddedFormat {
		return fmt.Errorf("its format is version %d, from a newer vsh", format)
	}
	return bucket(tx, shellsBucket).SetSequence(embeddedFormat)
}

func bucket(tx *bolt.Tx, name string) *bolt.Bucket { return tx.Bucket([]byte(name)) }

func (k Key) prefix() []byte { return slices.Clip([]byte(k.Tenant + "\x00" + k.ID + "\x00")) }

func keyOf(prefix []byte) Key {
	parts := bytes.SplitN(prefix, []byte{0}, 3)
	return Key{string(parts[0]), string(parts[1])}
}

func pack(to []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		to = binary.BigEndian.AppendUint64(to, uint64(n))
	}
	return to
}

func number(packed []byte, i int) int64 {
	if packed == nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(packed[8*i:]))
}

func unpackShell(tx *bolt.Tx, key Key, row []byte) Shell {
	return Shell{key, bytes.Clone(row[32:]), number(row, 0), number(row, 1), time.Unix(0, number(row, 2)), time.Unix(0, number(row, 3)), getLabels(tx, key)}
}

func getShell(tx *bolt.Tx, key Key) (Shell, error) {
	row := bucket(tx, shellsBucket).Get(key.prefix())
	if row == nil {
		return Shell{}, ErrNotFound
	}
	return unpackShell(tx, key, row), nil
}

func (tx *transaction) putShell(s Shell) {
	row := append(pack(nil, s.Version, s.Bytes, s.Created.UnixNano(), s.Updated.UnixNano()), s.Settings...)
	tx.check(bucket(tx.Tx, shellsBucket).Put(s.prefix(), row))
}

// charge adds to a tenant's usage, unless that would pass the quota.
func (tx *transaction) charge(tenant string, shells, size int64, quota Quota) error {
	usage := bucket(tx.Tx, usageBucket)
	row := usage.Get([]byte(tenant))
	switch {
	case shells > 0 && number(row, 0)+shells > quota.Shells:
		return ErrShells
	case size > 0 && number(row, 1)+size > quota.Bytes:
		return ErrBytes
	}
	tx.check(usage.Put([]byte(tenant), pack(nil, number(row, 0)+shells, number(row, 1)+size)))
	return nil
}

func (e *embedded) Create(_ context.Context, key Key, settings []byte, labels Labels, whole []byte, quota Quota) error {
	return e.update(func(tx *transaction) error {
		if _, err := getShell(tx.Tx, key); err == nil {
			return ErrExists
		} else if err := tx.charge(key.Tenant, 1, int64(len(whole)+len(settings)), quota); err != nil {
			return err
		}
		now := time.Now()
		tx.putShell(Shell{key, settings, 1, int64(len(whole)), now, now, labels})
		tx.putLabels(key, labels)
		tx.putBlob(logBucket, pack(key.prefix(), 1), whole)
		return nil
	})
}

func (e *embedded) Get(_ context.Context, key Key) (s Shell, err error) {
	err = e.db.View(func(tx *bolt.Tx) error {
		s, err = getShell(tx, key)
		return err
	})
	return s, err
}

func (e *embedded) List(_ context.Context, after Key, labels Labels, limit int) (shells []Shell, err error) {
	err = e.db.View(func(tx *bolt.Tx) error {
		if len(labels) > 0 {
			shells = listByLabel(tx, after, labels, limit)
			return nil
		}
		c := bucket(tx, shellsBucket).Cursor()
		for k, row := c.Seek(append(after.prefix(), 0)); len(shells) < limit && bytes.HasPrefix(k, []byte(after.Tenant+"\x00")); k, row = c.Next() {
			shells = append(shells, unpackShell(tx, keyOf(k), row))
		}
		return nil
	})
	return shells, err
}

func (e *embedded) Delete(_ context.Context, key Key) error {
	return e.update(func(tx *transaction) error { return tx.deleteShell(key) })
}

func (tx *transaction) deleteShell(key Key) error {
	s, err := getShell(tx.Tx, key)
	if err != nil {
		return err
	}
	tx.check(bucket(tx.Tx, shellsBucket).Delete(key.prefix()))
	tx.putLabels(key, nil)
	size := int64(len(s.Settings)) + tx.deleteBlobs(logBucket, key.prefix()) + tx.deleteBlobs(repliesBucket, key.prefix())
	return tx.charge(key.Tenant, -1, -size, Quota{})
}

func (e *embedded) Lease(ctx context.Context, key Key, holder string, term time.Duration) (Shell, error) {
	if !e.setLease(key, holder, term) {
		return Shell{}, ErrBusy
	}
	s, err := e.Get(ctx, key)
	if err != nil {
		e.setLease(key, holder, 0)
	}
	return s, err
}

func (e *embedded) setLease(key Key, holder string, term time.Duration) bool {
	e.leaseMu.Lock()
	defer e.leaseMu.Unlock()
	now := time.Now()
	if l := e.leases[key]; l.holder != holder && l.until.After(now) {
		return false
	}
	if e.leases[key] = (lease{holder, now.Add(term)}); term == 0 {
		delete(e.leases, key)
	}
	return true
}

func (e *embedded) lease(key Key) lease {
	e.leaseMu.Lock()
	defer e.leaseMu.Unlock()
	return e.leases[key]
}

func (e *embedded) Append(_ context.Context, w Write) error {
	err := e.update(func(tx *transaction) error {
		s, err := getShell(tx.Tx, w.Key)
		if err != nil {
			return err
		} else if s.Version != w.Version || e.lease(w.Key).holder != w.Holder {
			return ErrStale
		}
		growth := int64(len(w.Delta))
		if w.Whole {
			growth -= s.Bytes
		}
		if err := tx.charge(w.Tenant, 0, growth+int64(len(w.Reply)), w.Quota); err != nil {
			return err
		}
		if w.Whole {
			tx.deleteBlobs(logBucket, w.prefix())
		}
		s.Version, s.Bytes, s.Updated = s.Version+1, s.Bytes+growth, time.Now()
		tx.putShell(s)
		tx.putBlob(logBucket, pack(w.prefix(), s.Version), w.Delta)
		if w.ReplyKey != "" {
			name := append(w.prefix(), w.ReplyKey+"\x00"...)
			tx.putBlob(repliesBucket, name, w.Reply)
			tx.check(bucket(tx.Tx, expiryBucket).Put(append(pack(nil, s.Updated.UnixNano()), name...), []byte{}))
		}
		return nil
	})
	if err == nil {
		e.setLease(w.Key, w.Holder, 0)
	}
	return err
}

func (e *embedded) Read(_ context.Context, key Key, after int64, each func(int64, []byte) error) error {
	return e.db.View(func(tx *bolt.Tx) error {
		_, err := getShell(tx, key)
		log, prefix := bucket(tx, logBucket), key.prefix()
		c := log.Cursor()
		for k, _ := c.Seek(pack(prefix, after+1)); err == nil && bytes.HasPrefix(k, prefix); k, _ = c.Next() {
			err = each(number(k[len(prefix):], 0), getBlob(log, k))
		}
		return err
	})
}

func (e *embedded) Reply(_ context.Context, key Key, replyKey string) (reply []byte, err error) {
	err = e.db.View(func(tx *bolt.Tx) error {
		reply = bytes.Clone(getBlob(bucket(tx, repliesBucket), append(key.prefix(), replyKey+"\x00"...)))
		return nil
	})
	return reply, err
}

func (e *embedded) Sweep(ctx context.Context, shellAge, replyAge time.Duration) (deleted int, err error) {
	var shells []Key
	var replies [][]byte
	now := time.Now()
	isOld := func(row []byte) bool { return now.Sub(time.Unix(0, number(row, 3))) > shellAge }
	err = e.db.View(func(tx *bolt.Tx) error {
		c := bucket(tx, expiryBucket).Cursor()
		for k, _ := c.First(); k != nil && now.Sub(time.Unix(0, number(k, 0))) > replyAge; k, _ = c.Next() {
			replies = append(replies, bytes.Clone(k))
		}
		return bucket(tx, shellsBucket).ForEach(func(k, row []byte) error {
			if isOld(row) {
				shells = append(shells, keyOf(k))
			}
			return nil
		})
	})
	const perCommit = 256 // so that runs get their commits in between
	for part := range slices.Chunk(shells, perCommit) {
		count := 0
		err = errors.Join(err, e.update(func(tx *transaction) error {
			count = 0
			for _, key := range part {
				row := bucket(tx.Tx, shellsBucket).Get(key.prefix())
				if row != nil && isOld(row) && e.lease(key).until.Before(now) && tx.deleteShell(key) == nil {
					count++
				}
			}
			return nil
		}), ctx.Err())
		if err != nil {
			return deleted, err
		}
		deleted += count
	}
	for part := range slices.Chunk(replies, perCommit) {
		err = errors.Join(err, e.update(func(tx *transaction) error {
			for _, k := range part {
				tx.check(bucket(tx.Tx, expiryBucket).Delete(k))
				tx.check(tx.charge(keyOf(k[8:]).Tenant, 0, -tx.deleteBlobs(repliesBucket, k[8:]), Quota{}))
			}
			return nil
		}), ctx.Err())
		if err != nil {
			break
		}
	}
	return deleted, err
}

func (e *embedded) Ping(context.Context) error { return e.db.View(func(*bolt.Tx) error { return nil }) }

func (e *embedded) Close() error { return e.db.Close() }
