//go:build !wasm

package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/vsh/vsh/internal/kernel/hostfile"
)

// A blob of the embedded store is a file. It is durable before a commit names it, and is removed
// only after a commit has dropped the name. So a crash can only leave files that nothing names.

// syncEvery keeps little unwritten, since on many filesystems another's commit has to wait for it.
const syncEvery = 512 << 10

func (e *embedded) writeBlob(ctx context.Context, _ Key, data Data) (string, error) {
	name := rand.Text()
	file, err := os.OpenFile(filepath.Join(e.blobs, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	err = writeInPieces(data, syncEvery, func(piece []byte) error {
		if _, err := file.Write(piece); err != nil {
			return err
		}
		defer hostfile.Uncache(file) // it is read only when the shell is loaded again
		return cmp.Or(file.Sync(), ctx.Err())
	})
	err = cmp.Or(err, file.Close(), syncFolder(e.blobs))
	if err != nil {
		e.removeBlob(name)
		return "", err
	}
	return name, nil
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" { // which cannot, and need not
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return cmp.Or(folder.Sync(), folder.Close())
}

func (e *embedded) openBlob(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := os.Open(filepath.Join(e.blobs, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errBlobGone
	}
	return file, err
}

// removeBlob leaves to the next start a file that it cannot remove.
func (e *embedded) removeBlob(name string) { _ = os.Remove(filepath.Join(e.blobs, name)) }

// update commits a change. The files that it frees are removed outside the commit, which others share.
func (e *embedded) update(apply func(*transaction) error) error {
	freed, err := e.submit(apply)
	for _, name := range freed {
		e.removeBlob(name)
	}
	return err
}

// removeUnnamed removes the blob of a write that has failed, unless its commit was made after all.
func (e *embedded) removeUnnamed(name string, key []byte, v value) {
	if v.blob == "" {
		return
	}
	var named value
	err := e.db.View(func(tx *bolt.Tx) error {
		named = blobOf(tx, name, key)
		return nil
	})
	if err == nil && named.blob != v.blob {
		e.removeBlob(v.blob)
	}
}

// removeStrayBlobs is for the start, when no write is under way.
func (e *embedded) removeStrayBlobs() error {
	named := map[string]bool{}
	err := e.db.View(func(tx *bolt.Tx) error {
		return bucket(tx, blobsBucket).ForEach(func(_, row []byte) error {
			named[string(row[8:])] = true
			return nil
		})
	})
	if err != nil {
		return err
	}
	files, err := os.ReadDir(e.blobs)
	for _, file := range files {
		if !named[file.Name()] && isBlobName(file.Name()) {
			e.removeBlob(file.Name())
		}
	}
	return err
}

// isBlobName keeps the store from removing a file that it cannot have made.
func isBlobName(name string) bool {
	return len(name) >= 26 && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}
