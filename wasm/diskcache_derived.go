//go:build !js

package wasm

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
)

const (
	maxDerivedBytes = 512 << 20
	// pruneEvery is how much is stored, on average, between two looks at the folder's size.
	pruneEvery = 32 << 20
	// leastFileSize is what a file counts as at least.
	leastFileSize = 4 << 10
)

// A derivedFolder keeps each result in a file named by its key, followed by its CRC.
type derivedFolder struct {
	dir     string
	pruning atomic.Bool
}

func newDerivedCache(config Config) derivedCache {
	if config.CacheDir == "" {
		return &memoryCache{entries: map[digest][]byte{}}
	}
	return &derivedFolder{dir: filepath.Join(config.CacheDir, "derived")}
}

func (c *derivedFolder) path(key digest) string {
	return filepath.Join(c.dir, hex.EncodeToString(key[:]))
}

func (c *derivedFolder) load(key digest) []byte {
	data, err := os.ReadFile(c.path(key))
	end := len(data) - crc32.Size
	if err != nil || end <= 0 || crc32.ChecksumIEEE(data[:end]) != get32(data[end:]) {
		return nil
	}
	return data[:end]
}

func (c *derivedFolder) store(key digest, result []byte) {
	if result == nil || os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	// A reader that comes too early finds the wrong CRC, and two writers write the same.
	_ = os.WriteFile(c.path(key), binary.LittleEndian.AppendUint32(result, crc32.ChecksumIEEE(result)), 0o600)

	// Most processes store little, so chance decides which of them looks.
	if rand.IntN(pruneEvery) < max(len(result), leastFileSize) && c.pruning.CompareAndSwap(false, true) {
		defer c.pruning.Store(false)
		c.prune()
	}
}

// prune removes the oldest files of a folder that has grown too large.
func (c *derivedFolder) prune() {
	var files []fs.FileInfo
	eachFile(c.dir, func(_ string, info fs.FileInfo) { files = append(files, info) })
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		total += max(file.Size(), leastFileSize)
		if total > maxDerivedBytes {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
