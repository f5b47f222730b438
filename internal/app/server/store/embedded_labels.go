//go:build !wasm

package store

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// labelPrefix starts the keys of byLabelBucket for the tenant's shells that have a label.
func labelPrefix(tenant, name, value string) []byte {
	return slices.Clip([]byte(tenant + "\x00" + name + "\x00" + value + "\x00"))
}

func getLabels(tx *bolt.Tx, key Key) (labels Labels) {
	data := bucket(tx, labelsBucket).Get(key.prefix())
	if data != nil {
		_ = json.Unmarshal(data, &labels) // putLabels wrote it
	}
	return labels
}

// putLabels replaces a shell's labels, and their entries in the index.
func (tx *transaction) putLabels(key Key, labels Labels) {
	index := bucket(tx.Tx, byLabelBucket)
	for name, value := range getLabels(tx.Tx, key) {
		tx.check(index.Delete(append(labelPrefix(key.Tenant, name, value), key.ID...)))
	}
	for name, value := range labels {
		tx.check(index.Put(append(labelPrefix(key.Tenant, name, value), key.ID...), []byte{}))
	}
	if len(labels) == 0 {
		tx.check(bucket(tx.Tx, labelsBucket).Delete(key.prefix()))
	} else {
		tx.check(bucket(tx.Tx, labelsBucket).Put(key.prefix(), []byte(labels.json())))
	}
}

func (e *embedded) SetLabels(_ context.Context, key Key, labels Labels) error {
	return e.update(func(tx *transaction) error {
		if _, err := getShell(tx.Tx, key); err != nil {
			return err
		}
		tx.putLabels(key, labels)
		return nil
	})
}

// listByLabel walks the index of one label, and checks the others.
func listByLabel(tx *bolt.Tx, after Key, wanted Labels, limit int) (shells []Shell) {
	name := slices.Min(slices.Collect(maps.Keys(wanted)))
	prefix := labelPrefix(after.Tenant, name, wanted[name])
	c := bucket(tx, byLabelBucket).Cursor()
	k, _ := c.Seek(append(prefix, after.ID+"\x00"...))
	for ; len(shells) < limit && bytes.HasPrefix(k, prefix); k, _ = c.Next() {
		key := Key{after.Tenant, string(k[len(prefix):])}
		shell := unpackShell(tx, key, bucket(tx, shellsBucket).Get(key.prefix()))
		if shell.Labels.include(wanted) {
			shells = append(shells, shell)
		}
	}
	return shells
}

func (l Labels) include(wanted Labels) bool {
	for name, value := range wanted {
		own, ok := l[name]
		if !ok || own != value {
			return false
		}
	}
	return true
}

func (l Labels) json() string {
	if l == nil {
		return "{}"
	}
	data, _ := json.Marshal(l) // a map of strings cannot fail
	return string(data)
}
