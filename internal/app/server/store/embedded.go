//go:build !wasm

package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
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
	blobsBucket   = "blobs"   // "log" or "replies", a key of that bucket: the size and name of the file that has its value
	trashBucket   = "trash"   // prefix: the version below which the log is dead, and has yet to be deleted

	embeddedFormat = 2 // the sequence number of shellsBucket
)

// embedded is a bbolt file, which one process opens at a time. So its leases stay in memory.
type embedded struct {
	batcher
	blobs   string // the folder of the large values
	leaseMu sync.Mutex
	leases  map[Key]lease
}

type lease struct {
	holder string
	until  time.Time
}

func openEmbedded(dir string) (Store, error) {
	blobs := filepath.Join(dir, "blobs")
	if err := os.MkdirAll(blobs, 0o700); err != nil {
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
	e := &embedded{batcher: batcher{db: db}, blobs: blobs, leases: map[Key]lease{}}
	err = e.update(e.prepare)
	if err == nil {
		err = e.removeStrayBlobs()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	_ = syncFolder(dir) // so that a new file keeps its name through a power cut
	return e, nil
}

// prepare brings the file to the present format.
func (e *embedded) prepare(tx *transaction) error {
	if shells := bucket(tx.Tx, shellsBucket); shells != nil && shells.Sequence() > embeddedFormat {
		return fmt.Errorf("its format is version %d, from a newer vsh", shells.Sequence())
	}
	names := []string{shellsBucket, logBucket, repliesBucket, expiryBucket, usageBucket, labelsBucket, byLabelBucket, blobsBucket, trashBucket}
	for _, name := range names {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			tx.check(err)
			return err
		}
	}
	if bucket(tx.Tx, shellsBucket).Sequence() == 1 {
		tx.check(e.moveLargeValuesOut(tx, logBucket))
		tx.check(e.moveLargeValuesOut(tx, repliesBucket))
	}
	tx.check(bucket(tx.Tx, shellsBucket).SetSequence(embeddedFormat))
	return nil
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

// unpackShell leaves out the settings.
func unpackShell(tx *bolt.Tx, key Key, row []byte) Shell {
	return Shell{key, nil, number(row, 0), number(row, 1), time.Unix(0, number(row, 2)), time.Unix(0, number(row, 3)), getLabels(tx, key)}
}

func getShell(tx *bolt.Tx, key Key) (Shell, error) {
	row := bucket(tx, shellsBucket).Get(key.prefix())
	if row == nil {
		return Shell{}, ErrNotFound
	}
	shell := unpackShell(tx, key, row)
	shell.Settings = bytes.Clone(row[32:])
	return shell, nil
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

func (e *embedded) usedBytes(_ context.Context, tenant string) (used int64, err error) {
	err = e.db.View(func(tx *bolt.Tx) error {
		used = number(bucket(tx, usageBucket).Get([]byte(tenant)), 1)
		return nil
	})
	return used, err
}

func (e *embedded) Create(ctx context.Context, key Key, settings []byte, labels Labels, data Data, quota Quota) error {
	whole, err := stageWhole(ctx, e, key, data, quota)
	if err != nil {
		return err
	}
	err = e.update(func(tx *transaction) error {
		if _, err := getShell(tx.Tx, key); err == nil {
			return ErrExists
		} else if err := tx.charge(key.Tenant, 1, whole.size+int64(len(settings)), quota); err != nil {
			return err
		}
		tx.emptyTrash(key, math.MaxInt) // of a deleted shell with the same id
		now := time.Now()
		tx.putShell(Shell{key, settings, 1, whole.size, now, now, labels})
		tx.putLabels(key, labels)
		tx.putValue(logBucket, pack(key.prefix(), 1), whole)
		return nil
	})
	if err != nil {
		e.removeUnnamed(logBucket, pack(key.prefix(), 1), whole)
	}
	return err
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
	err := e.update(func(tx *transaction) error { return tx.deleteShell(key) })
	if err == nil {
		_ = e.takeOutTrash(key) // else Sweep does
	}
	return err
}

func (tx *transaction) deleteShell(key Key) error {
	s, err := getShell(tx.Tx, key)
	if err != nil {
		return err
	}
	tx.check(bucket(tx.Tx, shellsBucket).Delete(key.prefix()))
	tx.putLabels(key, nil)
	tx.discardBelow(key, allVersions)
	return tx.charge(key.Tenant, -1, -s.Bytes-int64(len(s.Settings)), Quota{})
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

func (k Key) replyName(replyKey string) []byte { return append(k.prefix(), replyKey+"\x00"...) }

func (e *embedded) Append(ctx context.Context, w Write) error {
	delta, reply, err := stageWrite(ctx, e, w)
	if err == nil {
		err = e.update(func(tx *transaction) error { return e.advance(tx, w, delta, reply) })
	}
	if err != nil {
		e.removeUnnamed(logBucket, pack(w.prefix(), w.Version+1), delta)
		e.removeUnnamed(repliesBucket, w.replyName(w.ReplyKey), reply)
		return err
	}
	e.setLease(w.Key, w.Holder, 0)
	if w.Whole {
		_ = e.takeOutTrash(w.Key) // else Sweep does
	}
	return nil
}

func (e *embedded) advance(tx *transaction, w Write, delta, reply value) error {
	s, err := getShell(tx.Tx, w.Key)
	if err != nil {
		return err
	}
	if s.Version != w.Version || e.lease(w.Key).holder != w.Holder {
		return ErrStale
	}
	growth := delta.size
	if w.Whole {
		growth -= s.Bytes
	}
	if err := tx.charge(w.Tenant, 0, growth+reply.size, w.Quota); err != nil {
		return err
	}
	s.Version++
	s.Bytes += growth
	s.Updated = time.Now()
	if w.Whole {
		tx.discardBelow(w.Key, s.Version)
	}
	tx.putShell(s)
	tx.putValue(logBucket, pack(w.prefix(), s.Version), delta)
	if w.ReplyKey != "" {
		name := w.replyName(w.ReplyKey)
		tx.putValue(repliesBucket, name, reply)
		tx.check(bucket(tx.Tx, expiryBucket).Put(append(pack(nil, s.Updated.UnixNano()), name...), []byte{}))
	}
	return nil
}

func (e *embedded) Read(ctx context.Context, shell Shell, after int64, each func(int64, int64, io.Reader) error) error {
	return readLog(ctx, e, shell, after, each)
}

// page copies what it reads, as a transaction that stays open keeps bbolt's writer from growing the file.
func (e *embedded) page(_ context.Context, shell Shell, after int64) (entries []entry, err error) {
	err = e.db.View(func(tx *bolt.Tx) error {
		prefix := shell.prefix()
		row := bucket(tx, shellsBucket).Get(prefix)
		if row == nil || number(row, 2) != shell.Created.UnixNano() {
			return nil
		}
		first := max(after+1, number(bucket(tx, trashBucket).Get(prefix), 0))
		const perEntry = 64
		size := 0
		c := bucket(tx, logBucket).Cursor()
		for k, _ := c.Seek(pack(prefix, first)); size < pageSize && bytes.HasPrefix(k, prefix); k, _ = c.Next() {
			v, _ := getValue(tx, logBucket, k)
			entries = append(entries, entry{number(k[len(prefix):], 0), v})
			size += perEntry + len(v.inline)
		}
		return nil
	})
	return entries, err
}

func (e *embedded) Reply(ctx context.Context, key Key, replyKey string, use func(int64, io.Reader) error) error {
	var reply value
	found := false
	err := e.db.View(func(tx *bolt.Tx) error {
		reply, found = getValue(tx, repliesBucket, key.replyName(replyKey))
		return nil
	})
	if err != nil || !found {
		return err
	}
	return reply.read(ctx, e, use)
}

func (e *embedded) Ping(context.Context) error { return e.db.View(func(*bolt.Tx) error { return nil }) }

func (e *embedded) Close() error { return e.db.Close() }
