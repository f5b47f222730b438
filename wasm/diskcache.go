//go:build !js

package wasm

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxCacheBytes = 1 << 30
	sealName      = "seal"
	unfinished    = "unfinished-entry-"
)

// A diskCache is a folder with an entry for each module, named by its digest. An entry holds
// wazero's files and a seal over them, as wazero checks only part of what it reads back.
// The cache only saves time, so its failures are not reported.
type diskCache string

func (c diskCache) entry(sum digest) string {
	return filepath.Join(string(c), hex.EncodeToString(sum[:]))
}

// load calls build on a sound entry, and reports whether there was one and that worked.
func (c diskCache) load(sum digest, build func(dir string) error) bool {
	if c == "" {
		return false
	}
	dir := c.entry(sum)
	seal, err := os.ReadFile(filepath.Join(dir, sealName))
	if err == nil && string(seal) == sealOf(dir) && build(dir) == nil {
		return true
	}
	_ = os.RemoveAll(dir)
	return false
}

// store calls build on a new entry, or on "" if there can be none. The entry is kept if complete then succeeds.
func (c diskCache) store(sum digest, build, complete func(dir string) error) error {
	if c == "" || os.MkdirAll(string(c), 0o700) != nil {
		return build("")
	}
	dir, err := os.MkdirTemp(string(c), unfinished)
	if err != nil {
		return build("")
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := build(dir); isHostError(err) {
		return build("")
	} else if err != nil {
		return err
	}
	if complete(dir) != nil {
		return nil
	}
	if os.WriteFile(filepath.Join(dir, sealName), []byte(sealOf(dir)), 0o600) == nil && os.Rename(dir, c.entry(sum)) == nil {
		c.prune()
	}
	return nil
}

func isHostError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

// eachFile visits the files under dir that can be read.
func eachFile(dir string, visit func(path string, info fs.FileInfo)) {
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			visit(path, info)
		}
		return nil
	})
}

func sealOf(dir string) string {
	var seal strings.Builder
	eachFile(dir, func(path string, info fs.FileInfo) {
		if info.Name() == sealName {
			return
		}
		sum := crc32.NewIEEE()
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(sum, uncheckedPart(file, info.Size())) // a short read gives another sum
			_ = file.Close()
		}
		fmt.Fprintf(&seal, "%08x %d %s\n", sum.Sum32(), info.Size(), info.Name())
	})
	return seal.String()
}

// uncheckedPart leaves out the machine code of one of wazero's files, which is most of it and has a CRC of its own.
func uncheckedPart(file *os.File, size int64) io.Reader {
	const magic, trailerSize = "WAZEVO", 16
	var head [512]byte
	if _, err := file.ReadAt(head[:], 0); err != nil || string(head[:len(magic)]) != magic {
		return file
	}
	countAt := len(magic) + 1 + int(head[len(magic)]) // after the version
	codeAt := int64(countAt) + 4 + 8*int64(get32(head[countAt:])) + 8
	return io.MultiReader(io.NewSectionReader(file, 0, codeAt), io.NewSectionReader(file, size-trailerSize, trailerSize))
}

// prune removes the oldest entries of a cache that has grown too large.
func (c diskCache) prune() {
	entries, _ := os.ReadDir(string(c))
	var infos []fs.FileInfo
	for _, entry := range entries {
		_, notHex := hex.DecodeString(entry.Name())
		if info, err := entry.Info(); err == nil && notHex == nil && len(entry.Name()) == 2*len(digest{}) {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries { // left by a process that ended while it compiled
		info, err := entry.Info()
		if err == nil && len(infos) > 0 && strings.HasPrefix(entry.Name(), unfinished) && infos[0].ModTime().Sub(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(filepath.Join(string(c), entry.Name()))
		}
	}
	var total int64
	for _, info := range infos {
		dir := filepath.Join(string(c), info.Name())
		// Each file counts as at least a mebibyte, which bounds their number too.
		eachFile(dir, func(_ string, file fs.FileInfo) { total += max(file.Size(), 1<<20) })
		if total > maxCacheBytes {
			_ = os.RemoveAll(dir)
		}
	}
}
