package repo

import (
	"hash/fnv"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/vsh/vsh/internal/kernel/memo"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/vfs"
)

// A parsedIndex is what follows from the bytes of an index. The shell remembers it for the next
// command, which gets it only by reading the same bytes.
type parsedIndex struct {
	text  string
	files Files

	// These are nil until a command has needed them.
	trees  atomic.Pointer[stagedTrees]
	layout atomic.Pointer[layout]
}

// size allows for the trees and the layout too.
func (x *parsedIndex) size() int {
	size := len(x.text) + len(x.files)*(entrySize+layoutPerFile)
	previous := ""
	for _, e := range x.files {
		if dir := parentDir(e.Path); dir != previous {
			size += 160 + len(dir) + layoutPerFolder*newFolders(previous, dir)
			previous = dir
		}
		if x.text[7] == 4 { // in that version a path is not a part of the text
			size += len(e.Path)
		}
	}
	return size
}

// newFolders returns how many of the folders on the way to dir are not on the way to the previous one.
func newFolders(previous, dir string) int {
	for !strings.HasPrefix(dir, previous) {
		previous = parentDir(previous[:len(previous)-1])
	}
	return strings.Count(dir[len(previous):], "/")
}

func (r *Repo) indexKey() memo.Key {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(r.indexPath()))
	return memo.Key{Kind: memo.GitIndex, Hash: hash.Sum64()}
}

func (r *Repo) learnIndex(view *vfs.View) *parsedIndex {
	text, err := r.slurp(view, r.indexPath())
	if err != nil {
		Fatalf("%s: index file open failed: %v", r.indexPath(), err)
	}
	parsed := &parsedIndex{text: text, files: r.parseIndex(text)}
	overlay.MemoOf(r.FS).Put(r.indexKey(), parsed, parsed.size())
	return parsed
}

// recallIndex returns nil unless the file is as it was last parsed. The result is charged, as the shell may forget it.
func (r *Repo) recallIndex(view *vfs.View, size int64) *parsedIndex {
	known, ok := overlay.MemoOf(r.FS).Get(r.indexKey()).(*parsedIndex)
	if !ok || int64(len(known.text)) != size || !r.hasContent(view, r.indexPath(), known.text) {
		return nil
	}
	r.Meter.Reserve(len(known.text) + len(known.files)*entrySize)
	return known
}

func (r *Repo) hasContent(view *vfs.View, name, text string) bool {
	file, err := view.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	r.Meter.Work(10 + len(text)>>8)
	buffer := make([]byte, min(len(text)+1, 64<<10))
	for file.Type().IsRegular() {
		n, err := file.Read(buffer)
		if err != nil || n > len(text) || string(buffer[:n]) != text[:n] {
			return err == io.EOF && text == ""
		}
		text = text[n:]
	}
	return false
}

// has reports whether files are the very list that was read.
func (x *parsedIndex) has(files Files) bool {
	return len(files) == len(x.files) && (len(files) == 0 || &files[0] == &x.files[0])
}

func (x *Index) isAsRead() bool { return x.read != nil && x.read.has(x.Files) }
